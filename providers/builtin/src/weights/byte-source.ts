/** A file that is read a part at a time, in Node or in a browser's worker. */
export interface ByteSource {
  readonly size: number;
  /** Fills `target` from `position` on. The caller keeps within `size`. */
  readInto(target: Uint8Array, position: number): void;
  close(): void;
}

export const TRUNCATED = "the file is truncated";

export function readBytes(source: ByteSource, position: number, length: number): Uint8Array<ArrayBuffer> {
  if (position < 0 || position + length > source.size) throw new Error(TRUNCATED);
  const bytes = new Uint8Array(length);
  source.readInto(bytes, position);
  return bytes;
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array<ArrayBuffer> {
  return new Uint8Array(buffer as ArrayBuffer, byteOffset, byteLength);
}
