import { LRUCache } from "lru-cache";
import type { Piece, Sight } from "../text/pieces";
import type { LayerMemory } from "./network";

/** A piece that the model has read after certain others. */
export interface ReadPiece extends Piece, Reading {}

interface Reading {
  /** Equal only for the same tokens after the same readings. */
  readonly key: string;
  /** Stands for the key in other keys, which would otherwise grow with the window. */
  readonly serial: number;
  /** The serial of the piece before it. */
  readonly after: number | undefined;
  readonly memory: readonly LayerMemory[];
}

/** The share of the memory that windows keep once they have been asked about, for a turn's later rounds. */
const ASKED_SHARE = 1 / 16;

export function sightsKey(sights: readonly Sight<ReadPiece>[]): string {
  return sights.map(({ piece, relation }) => `${piece.serial}.${relation}`).join();
}

function sizeOf({ memory }: Reading): number {
  return memory.reduce(
    (sum, { bytes, steps, biases }) => sum + bytes.byteLength + steps.byteLength + biases.byteLength,
    0,
  );
}

/** What all chats have had read. A chat that is asked about never evicts one that waits, prepared, for its turn. */
export class PieceCache {
  readonly #waiting: LRUCache<string, Reading>;
  readonly #asked: LRUCache<string, Reading>;
  /** Kept even if it is larger than both. */
  #latest = new Map<string, Reading>();
  #lastSerial = 0;

  constructor(maxBytes: number) {
    const holding = (share: number): LRUCache<string, Reading> =>
      new LRUCache({ maxSize: Math.ceil(maxBytes * share), sizeCalculation: sizeOf });
    this.#waiting = holding(1 - ASKED_SHARE);
    this.#asked = holding(ASKED_SHARE);
  }

  /** The piece as it was read before, or else by `read`. */
  async find(
    piece: Piece,
    sights: readonly Sight<ReadPiece>[],
    read: () => Promise<LayerMemory[]>,
  ): Promise<ReadPiece> {
    const key = `${piece.ids}|${piece.marks.join("")}|${sightsKey(sights)}`;
    const known = this.#latest.get(key) ?? this.#waiting.peek(key) ?? this.#asked.peek(key);
    const { serial, memory } = known ?? { memory: await read(), serial: ++this.#lastSerial };
    return { ...piece, key, serial, memory, after: sights.at(-1)?.piece.serial };
  }

  keep(window: readonly ReadPiece[], as: "waiting" | "asked"): void {
    // Last first, so that a piece outlasts those that cannot be used without it.
    for (const piece of window.toReversed())
      (as === "waiting" ? this.#waiting : this.#asked).set(piece.key, piece);
    if (as === "asked") this.#stopWaitingFor(window);
    this.#latest = new Map(window.map((piece) => [piece.key, piece]));
  }

  /** A piece stays while one that waits was read after it, as when two chats open with the same greeting. */
  #stopWaitingFor(window: readonly ReadPiece[]): void {
    for (const { key, serial } of window.toReversed()) {
      const isFollowed = this.#waiting.has(key) && this.#waiting.find(({ after }) => after === serial);
      if (!isFollowed) this.#waiting.delete(key);
    }
  }
}
