import { getFloat16 } from "@petamoriken/float16";
import { type ByteSource, readBytes, TRUNCATED } from "./byte-source";

interface TensorEntry {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data_offsets: readonly [number, number];
}

/** Node 20 has no Float16Array. A bfloat16 is the upper half of a float. */
const DECODERS: Readonly<Record<string, (bits: number) => number>> = {
  F16: (bits) => getFloat16(new DataView(Uint16Array.of(bits).buffer), 0, true),
  BF16: (bits) => new Float32Array(Uint32Array.of(bits << 16).buffer)[0] as number,
};
const decoded = new Map<string, Float32Array>();

/** The value of each of a type's 65,536 bit patterns. */
function valuesOf(dtype: string): Float32Array | undefined {
  const decode = DECODERS[dtype];
  if (decode && !decoded.has(dtype))
    decoded.set(
      dtype,
      Float32Array.from({ length: 2 ** 16 }, (_, bits) => decode(bits)),
    );
  return decoded.get(dtype);
}

/** A file of 16-bit tensors, read a slice at a time so that memory stays small. */
export class Safetensors {
  readonly tensors: ReadonlyMap<string, TensorEntry>;
  readonly metadata: Readonly<Record<string, string>>;
  readonly #source: ByteSource;
  readonly #dataStart: number;

  /** It takes the source over, and closes it. */
  constructor(source: ByteSource) {
    this.#source = source;
    try {
      const headerLength = Number(new DataView(readBytes(source, 0, 8).buffer).getBigUint64(0, true));
      if (headerLength > source.size) throw new Error("it is not a safetensors file");
      const header = new TextDecoder().decode(readBytes(source, 8, headerLength));
      const { __metadata__ = {}, ...tensors } = JSON.parse(header);
      this.tensors = new Map(Object.entries(tensors));
      this.metadata = __metadata__;
      this.#dataStart = 8 + headerLength;
      if ([...this.tensors.values()].some(({ data_offsets: [, end] }) => this.#dataStart + end > source.size))
        throw new Error(TRUNCATED);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** `count` values of a tensor from `start` on; by default all. */
  read(name: string, start = 0, count?: number): Float32Array {
    const entry = this.tensors.get(name);
    const table = entry && valuesOf(entry.dtype);
    if (!entry || !table) throw new Error(`Expected a 16-bit tensor named ${name}.`);
    const [from, to] = entry.data_offsets;
    const length = count === undefined ? to - from : count * 2;
    const halves = new Uint16Array(
      readBytes(this.#source, this.#dataStart + from + start * 2, length).buffer,
    );
    const values = new Float32Array(halves.length);
    for (let index = 0; index < values.length; index++)
      values[index] = table[halves[index] as number] as number;
    return values;
  }

  close(): void {
    this.#source.close();
  }
}
