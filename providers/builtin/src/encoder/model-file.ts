// An installed encoder is one file: its parts end to end, then a JSON index of them, then that index's length.
import { DAMAGED, EngineError } from "../calls/messages";
import { type ByteSource, bytesOf, readBytes } from "../weights/byte-source";

export type PartName = "tokens" | "scores" | "embeddings" | "localGraph" | "crossGraph";

/** A part is checked a block at a time, since Web Crypto cannot hash a stream. */
interface Block {
  readonly part: PartName;
  readonly length: number;
  readonly sha256: string;
}

const BLOCK_BYTES = 1 << 22;

async function digestOf(bytes: Uint8Array): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", bytesOf(bytes));
  return btoa(String.fromCharCode(...new Uint8Array(digest)));
}

export class ModelWriter {
  readonly #write: (bytes: Uint8Array) => void;
  readonly #blocks: Block[] = [];

  constructor(write: (bytes: Uint8Array) => void) {
    this.#write = write;
  }

  async append(part: PartName, bytes: Uint8Array): Promise<void> {
    for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
      const block = bytes.subarray(start, start + BLOCK_BYTES);
      this.#write(block);
      this.#blocks.push({ part, length: block.length, sha256: await digestOf(block) });
    }
  }

  finish(): void {
    const index = new TextEncoder().encode(JSON.stringify(this.#blocks));
    this.#write(index);
    this.#write(bytesOf(Uint32Array.of(index.length)));
  }
}

export class ModelFile {
  readonly #source: ByteSource;
  readonly #parts = new Map<PartName, { start: number; length: number }>();

  private constructor(source: ByteSource) {
    this.#source = source;
  }

  /** Checks every byte, since a runtime would give wrong answers from damaged weights and not complain. */
  static async open(source: ByteSource): Promise<ModelFile> {
    const file = new ModelFile(source);
    const isIntact = await file.#check().catch(() => false);
    if (!isIntact) throw new EngineError("not_installed", DAMAGED);
    return file;
  }

  read(part: PartName): Uint8Array<ArrayBuffer> {
    const { start = 0, length = 0 } = this.#parts.get(part) ?? {};
    return readBytes(this.#source, start, length);
  }

  readInto(target: Uint8Array, part: PartName, offset: number): void {
    this.#source.readInto(target, (this.#parts.get(part)?.start ?? 0) + offset);
  }

  async #check(): Promise<boolean> {
    const source = this.#source;
    const [indexLength = 0] = new Uint32Array(readBytes(source, source.size - 4, 4).buffer);
    const end = source.size - 4 - indexLength;
    const blocks: Block[] = JSON.parse(new TextDecoder().decode(readBytes(source, end, indexLength)));
    const buffer = new Uint8Array(BLOCK_BYTES);
    let position = 0;
    for (const { part, length, sha256 } of blocks) {
      source.readInto(buffer.subarray(0, length), position);
      if ((await digestOf(buffer.subarray(0, length))) !== sha256) return false;
      const start = this.#parts.get(part)?.start ?? position;
      position += length;
      this.#parts.set(part, { start, length: position - start });
    }
    return position === end && this.#parts.size === 5;
  }
}
