/** Adds `b·a` to rows of a weight. `b` holds just those rows. */
export function addLowRank(rows: Float32Array, width: number, a: Float32Array, b: Float32Array): void {
  const rank = a.length / width;
  for (let index = 0; index < b.length; index++) {
    const factor = b[index] as number;
    const to = Math.floor(index / rank) * width;
    const from = (index % rank) * width;
    for (let column = 0; column < width; column++)
      (rows[to + column] as number) += factor * (a[from + column] as number);
  }
}
