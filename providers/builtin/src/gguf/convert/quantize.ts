const BLOCK_VALUES = 32;
const BLOCK_BYTES = 34;

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

/** The float16 bits of a positive number, ties to even. Node 20 has no Float16Array. */
function toHalf(value: number): number {
  if (value < 2 ** -14) return Math.round(value * 2 ** 24);
  float[0] = value;
  const bits = (floatBits[0] as number) - (112 << 23);
  return (bits + 0xfff + ((bits >> 13) & 1)) >> 13;
}

export function q8Bytes(values: number): number {
  return (values / BLOCK_VALUES) * BLOCK_BYTES;
}

/** Q8_0, rounded as llama.cpp does: each block is a float16 scale and 32 signed bytes. */
export function quantizeQ8(values: Float32Array): Buffer {
  const result = Buffer.alloc(q8Bytes(values.length));
  let at = 0;
  for (let start = 0; start < values.length; start += BLOCK_VALUES) {
    const end = start + BLOCK_VALUES;
    let largest = 0;
    for (let index = start; index < end; index++)
      largest = Math.max(largest, Math.abs(values[index] as number));
    const scale = Math.fround(largest / 127);
    const inverse = scale && Math.fround(1 / scale);
    at = result.writeUInt16LE(toHalf(scale), at);
    for (let index = start; index < end; index++) {
      const scaled = Math.fround((values[index] as number) * inverse);
      // Half away from zero without a branch on the sign, which weights make unpredictable.
      result[at++] = (scaled + 0.5 - Number(scaled < 0)) | 0;
    }
  }
  return result;
}
