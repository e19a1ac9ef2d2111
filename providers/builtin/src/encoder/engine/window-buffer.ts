import { COLUMNS, CROSS_LAYERS, HEAD_WIDTH, HEADS } from "../architecture";
import { type Sight, tokenCount } from "../text/pieces";
import type { Feeds } from "./feeds";
import type { LayerMemory } from "./network";
import type { ReadPiece } from "./piece-cache";

const TOKEN_SIZE = HEADS * COLUMNS.width;
const GROWTH_TOKENS = 1_024;

interface Placed {
  readonly memory: ReadPiece["memory"];
  relation?: number;
}

/**
 * The window in hand, as the graph takes it: for each layer, keys and then values. It is changed in place, since
 * fresh memory of this size costs more than the model does, and only where it differs from the last window.
 */
export class WindowBuffer {
  #arrays: Float32Array[] = [];
  #placed: Placed[] = [];

  /** Lays out `pieces`, and gives the graph's inputs for `sights`, which are the last of them. */
  layOut(pieces: readonly ReadPiece[], sights: readonly Sight<ReadPiece>[]): Feeds {
    const end = tokenCount(pieces);
    this.#makeRoom(end + 1);
    const firstNew = pieces.findIndex(({ memory }, at) => memory !== this.#placed[at]?.memory);
    this.#placed.length = firstNew < 0 ? pieces.length : firstNew;
    let start = 0;
    for (const [at, { ids, memory }] of pieces.entries()) {
      const placed = this.#placed[at] ?? this.#place(memory, start);
      const relation = sights[at - pieces.length + sights.length]?.relation;
      if (relation !== undefined && relation !== placed.relation) {
        if (placed.relation !== undefined)
          this.#setColumn(COLUMNS.relations + placed.relation, start, ids.length, 0);
        this.#setColumn(COLUMNS.relations + relation, start, ids.length, 1);
        placed.relation = relation;
      }
      start += ids.length;
    }
    for (const array of this.#arrays) array.fill(0, end * TOKEN_SIZE, (end + 1) * TOKEN_SIZE);
    this.#setColumn(COLUMNS.own, end, 1, 1);
    const seen = tokenCount(sights.map(({ piece }) => piece));
    return Object.fromEntries(
      this.#arrays.map((array, at) => [
        `${at % 2 ? "values" : "keys"}${CROSS_LAYERS[at >> 1]}`,
        {
          data: array.subarray((end - seen) * TOKEN_SIZE, (end + 1) * TOKEN_SIZE),
          shape: [seen + 1, HEADS, COLUMNS.width],
        },
      ]),
    );
  }

  #makeRoom(tokens: number): void {
    if ((this.#arrays[0]?.length ?? 0) >= tokens * TOKEN_SIZE) return;
    // Pages that are never written take no memory.
    const size = (2 * tokens + GROWTH_TOKENS) * TOKEN_SIZE;
    this.#arrays = Array.from({ length: 2 * CROSS_LAYERS.length }, () => new Float32Array(size));
    this.#placed = [];
  }

  #place(memory: ReadPiece["memory"], start: number): Placed {
    for (const [at, array] of this.#arrays.entries())
      unpack(memory[at >> 1] as LayerMemory, at % 2, array.subarray(start * TOKEN_SIZE));
    const placed = { memory };
    this.#placed.push(placed);
    return placed;
  }

  #setColumn(column: number, start: number, tokens: number, value: number): void {
    const end = (start + tokens) * TOKEN_SIZE;
    for (const array of this.#arrays)
      for (let cell = start * TOKEN_SIZE + column; cell < end; cell += COLUMNS.width) array[cell] = value;
  }
}

/** Writes a piece's keys (`half` 0) or values (1), with no relation yet. */
function unpack({ bytes, steps, biases }: LayerMemory, half: number, target: Float32Array): void {
  const { width, bias } = COLUMNS;
  for (let row = 0; row < biases.length; row++) {
    const source = row + (Math.floor(row / HEADS) + half) * HEADS;
    const step = steps[source] as number;
    const from = source * HEAD_WIDTH;
    const to = row * width;
    for (let column = 0; column < HEAD_WIDTH; column++)
      target[to + column] = ((bytes[from + column] as number) - 128) * step;
    target[to + bias] = biases[row] as number;
    for (let column = bias + 1; column < width; column++) target[to + column] = 0;
  }
}
