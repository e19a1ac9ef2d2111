import { createHash } from "node:crypto";
import { closeSync, fsyncSync, openSync, writeFileSync, writeSync } from "node:fs";
import {
  GGMLQuantizationType,
  type GGUFTypedMetadata,
  GGUFValueType,
  serializeGgufMetadata,
} from "@huggingface/gguf";
import { q8Bytes, quantizeQ8 } from "./quantize";

export type MetadataValue = { type: GGUFValueType; subType?: GGUFValueType; value: unknown };

export const gguf = {
  uint: (value: number): MetadataValue => ({ type: GGUFValueType.UINT32, value }),
  float: (value: number): MetadataValue => ({ type: GGUFValueType.FLOAT32, value }),
  bool: (value: boolean): MetadataValue => ({ type: GGUFValueType.BOOL, value }),
  text: (value: string): MetadataValue => ({ type: GGUFValueType.STRING, value }),
  texts: (value: readonly string[]): MetadataValue => ({
    type: GGUFValueType.ARRAY,
    subType: GGUFValueType.STRING,
    value,
  }),
  ints: (value: readonly number[]): MetadataValue => ({
    type: GGUFValueType.ARRAY,
    subType: GGUFValueType.INT32,
    value,
  }),
};

export interface Tensor {
  readonly name: string;
  /** Rows first. */
  readonly shape: readonly number[];
  /** Whether it is stored as Q8_0, and not as float32. */
  readonly quantized: boolean;
  /** The values, in slices of whole rows. */
  slices(): Iterable<Float32Array>;
}

const ALIGNMENT = 32;

function byteLength({ shape, quantized }: Tensor): number {
  const values = shape.reduce((product, size) => product * size, 1);
  return quantized ? q8Bytes(values) : values * 4;
}

function padding(length: number): number {
  return (ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT;
}

function header(
  metadata: Record<string, MetadataValue>,
  tensors: readonly Tensor[],
): { bytes: Buffer; dataLength: number } {
  const count = (value: number): MetadataValue => ({ type: GGUFValueType.UINT64, value: BigInt(value) });
  const int32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
  const int64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
  const counts = {
    version: gguf.uint(3),
    tensor_count: count(tensors.length),
    kv_count: count(Object.keys(metadata).length),
  };
  const parts: Uint8Array[] = [
    serializeGgufMetadata({ ...counts, ...metadata } as GGUFTypedMetadata, { alignment: 1 }),
  ];
  let offset = 0;
  for (const tensor of tensors) {
    const { name, shape, quantized } = tensor;
    const type = quantized ? GGMLQuantizationType.Q8_0 : GGMLQuantizationType.F32;
    parts.push(
      int64(name.length),
      Buffer.from(name),
      int32(shape.length),
      ...shape.toReversed().map(int64),
      int32(type),
      int64(offset),
    );
    offset += byteLength(tensor) + padding(byteLength(tensor));
  }
  return { bytes: Buffer.concat(parts), dataLength: offset };
}

/** Streams a GGUF to disk, and flushes it, so that a rename afterwards can only ever show a whole file. */
export function writeGguf(
  path: string,
  metadata: Record<string, MetadataValue>,
  tensors: readonly Tensor[],
  onProgress: (done: number, total: number) => void = () => {},
): void {
  const withChecksum = (length: number, sha256: string): ReturnType<typeof header> =>
    header(
      { ...metadata, "yeanay.checksum": gguf.text(`${String(length).padStart(16, "0")} ${sha256}`) },
      tensors,
    );
  // The header is written again at the end, when its checksum is known.
  const { bytes, dataLength } = withChecksum(0, "0".repeat(64));
  let hash = createHash("sha256");
  const total = bytes.length + padding(bytes.length) + dataLength;
  const file = openSync(path, "w");
  let written = 0;
  const write = (chunk: Uint8Array | Float32Array): void => {
    writeFileSync(file, chunk);
    hash.update(chunk);
    written += chunk.byteLength;
  };
  try {
    write(bytes);
    write(Buffer.alloc(padding(written)));
    hash = createHash("sha256");
    for (const tensor of tensors) {
      for (const slice of tensor.slices()) write(tensor.quantized ? quantizeQ8(slice) : slice);
      write(Buffer.alloc(padding(written)));
      onProgress(written, total);
    }
    writeSync(file, withChecksum(dataLength, hash.digest("hex")).bytes, 0, bytes.length, 0);
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}
