/** Finds a token's id by its text. A `Map` of the 250,000 tokens takes 25 MB, and this table 6. */
export class TokenIds {
  readonly #lines: string;
  /** Where each token's line starts, and then where the last one ends. */
  readonly #starts: Uint32Array;
  /** Ids by hash, with open addressing. 0 is an empty slot. */
  readonly #slots: Uint32Array;

  /** `lines` has each of `count` tokens with a line break after it. Only the ids that `isText` passes can be found. */
  constructor(lines: string, count: number, isText: (id: number, token: string) => boolean) {
    this.#lines = lines;
    this.#starts = new Uint32Array(count + 1);
    this.#slots = new Uint32Array(2 * count + 1);
    for (let id = 0, start = 0; id < count; id++) {
      const token = lines.slice(start, lines.indexOf("\n", start));
      start += token.length + 1;
      this.#starts[id + 1] = start;
      if (isText(id, token)) this.#slots[this.#slotOf(token)] = id;
    }
  }

  get(token: string): number | undefined {
    return this.#slots[this.#slotOf(token)] || undefined;
  }

  /** The token's slot, or the empty one that it would take. */
  #slotOf(token: string): number {
    let hash = 0;
    for (let at = 0; at < token.length; at++) hash = Math.imul(hash ^ token.charCodeAt(at), 0x9e3779b1);
    for (let slot = (hash >>> 1) % this.#slots.length; ; slot = (slot + 1) % this.#slots.length) {
      const id = this.#slots[slot] as number;
      const start = this.#starts[id] as number;
      if (
        id === 0 ||
        (this.#starts[id + 1] === start + token.length + 1 && this.#lines.startsWith(token, start))
      )
        return slot;
    }
  }
}
