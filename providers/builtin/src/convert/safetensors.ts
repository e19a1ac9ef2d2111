import { closeSync, fstatSync, openSync, readSync } from "node:fs";

interface TensorEntry {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data_offsets: readonly [number, number];
}

const TRUNCATED = "the file is truncated";

/** A file of bfloat16 tensors, read a slice at a time so that memory stays small. */
export class Safetensors {
  readonly tensors: ReadonlyMap<string, TensorEntry>;
  readonly metadata: Readonly<Record<string, string>>;
  readonly #file: number;
  readonly #dataStart: number;

  constructor(path: string) {
    this.#file = openSync(path, "r");
    try {
      const { size } = fstatSync(this.#file);
      const headerLength = Number(this.#bytes(0, 8).readBigUInt64LE());
      if (headerLength > size) throw new Error("it is not a safetensors file");
      const { __metadata__ = {}, ...tensors } = JSON.parse(this.#bytes(8, headerLength).toString());
      this.tensors = new Map(Object.entries(tensors));
      this.metadata = __metadata__;
      this.#dataStart = 8 + headerLength;
      if ([...this.tensors.values()].some(({ data_offsets: [, end] }) => this.#dataStart + end > size))
        throw new Error(TRUNCATED);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** `count` values of a tensor from `start` on; by default all. */
  read(name: string, start = 0, count?: number): Float32Array {
    const entry = this.tensors.get(name);
    if (entry?.dtype !== "BF16") throw new Error(`Expected a bfloat16 tensor named ${name}.`);
    const [from, to] = entry.data_offsets;
    const halves = this.#bytes(
      this.#dataStart + from + start * 2,
      count === undefined ? to - from : count * 2,
    );
    const bits = new Uint32Array(new Uint16Array(halves.buffer));
    // A bfloat16 is the upper half of a float.
    for (let index = 0; index < bits.length; index++) bits[index] = (bits[index] as number) << 16;
    return new Float32Array(bits.buffer);
  }

  close(): void {
    closeSync(this.#file);
  }

  #bytes(position: number, length: number): Buffer {
    const buffer = Buffer.alloc(length);
    if (readSync(this.#file, buffer, 0, length, position) < length) throw new Error(TRUNCATED);
    return buffer;
  }
}
