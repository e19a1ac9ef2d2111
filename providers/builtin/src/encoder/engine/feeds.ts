import { POSITION_ROWS, STANDPOINT } from "../architecture";

/** A graph's input, before it is wrapped in one runtime's tensor. */
export interface Feed {
  readonly data: Float32Array | Int32Array;
  readonly shape: readonly number[];
}

export type Feeds = Readonly<Record<string, Feed>>;

const HIDDEN = -1e4;
const EXACT_OFFSETS = POSITION_ROWS / 4;

export function list(values: ArrayLike<number>): Feed {
  return { data: Int32Array.from(values), shape: [values.length] };
}

/** DeBERTa's row of the position table for a query's position minus a key's. Far ones share rows. */
function positionRow(offset: number): number {
  const size = Math.abs(offset);
  const share = Math.log(size / EXACT_OFFSETS) / Math.log((POSITION_ROWS - 1) / EXACT_OFFSETS);
  const step = size <= EXACT_OFFSETS ? size : Math.ceil(share * (EXACT_OFFSETS - 1)) + EXACT_OFFSETS;
  return Math.min(POSITION_ROWS - 1, Math.max(0, Math.sign(offset) * step + POSITION_ROWS / 2));
}

/** Where a later segment sees each of a piece's tokens. */
export function placesOf(length: number): Feed {
  return list(Array.from({ length }, (_, at) => positionRow(length - at + STANDPOINT)));
}

/** Tells a graph where segments lie that are laid end to end, and how to pad each to `width`. */
export function segmentFeeds(lengths: readonly number[], width: number): Feeds {
  const padded = new Int32Array(lengths.length * width);
  const padding = new Float32Array(padded.length).fill(HIDDEN);
  const unpadded: number[] = [];
  for (const [segment, length] of lengths.entries())
    for (let cell = segment * width; cell < segment * width + length; cell++) {
      padded[cell] = unpadded.push(cell) - 1;
      padding[cell] = 0;
    }
  const offsets = Array.from({ length: 2 * width }, (_, at) => width - 1 - at);
  return {
    padded: { data: padded, shape: [lengths.length, width] },
    padding: { data: padding, shape: [lengths.length, 1, width] },
    unpadded: list(unpadded),
    keyRows: list(offsets.map(positionRow)),
    queryRows: list(offsets.map((offset) => positionRow(-offset))),
  };
}
