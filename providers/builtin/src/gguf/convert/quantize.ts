import { setFloat16 } from "@petamoriken/float16";

const BLOCK_VALUES = 32;
const BLOCK_BYTES = 34;

export function q8Bytes(values: number): number {
  return (values / BLOCK_VALUES) * BLOCK_BYTES;
}

/** Q8_0, rounded as llama.cpp does: each block is a float16 scale and 32 signed bytes. */
export function quantizeQ8(values: Float32Array): Buffer {
  const result = Buffer.alloc(q8Bytes(values.length));
  const view = new DataView(result.buffer);
  let at = 0;
  for (let start = 0; start < values.length; start += BLOCK_VALUES) {
    const end = start + BLOCK_VALUES;
    let largest = 0;
    for (let index = start; index < end; index++)
      largest = Math.max(largest, Math.abs(values[index] as number));
    const scale = Math.fround(largest / 127);
    const inverse = scale && Math.fround(1 / scale);
    setFloat16(view, at, scale, true);
    at += 2;
    for (let index = start; index < end; index++) {
      const scaled = Math.fround((values[index] as number) * inverse);
      // Half away from zero without a branch on the sign, which weights make unpredictable.
      result[at++] = (scaled + 0.5 - Number(scaled < 0)) | 0;
    }
  }
  return result;
}
