/** Scales each row so that its largest value becomes `limit`, and rounds it into `codes`. Gives the scales. */
export function quantizeRows(
  values: Float32Array,
  width: number,
  limit: number,
  codes: Int8Array | Int16Array,
): Float32Array {
  const scales = new Float32Array(values.length / width);
  for (let row = 0; row < scales.length; row++) {
    const [start, end] = [row * width, (row + 1) * width];
    let largest = 1e-9;
    for (let index = start; index < end; index++)
      largest = Math.max(largest, Math.abs(values[index] as number));
    const inverse = limit / largest;
    for (let index = start; index < end; index++)
      codes[index] = Math.floor((values[index] as number) * inverse + 0.5);
    scales[row] = largest / limit;
  }
  return scales;
}

export function transposed(codes: Int8Array, width: number): Int8Array {
  const result = new Int8Array(codes.length);
  const height = codes.length / width;
  for (let row = 0; row < height; row++)
    for (let column = 0; column < width; column++)
      result[column * height + row] = codes[row * width + column] as number;
  return result;
}
