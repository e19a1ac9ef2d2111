import { LRUCache } from "lru-cache";
import { TokenIds } from "./token-ids";

export const START_TOKEN = 1;
export const END_TOKEN = 2;
const FIRST_BYTE_TOKEN = 4;
/** Before this stand the control tokens and the bytes, which no text may spell. */
const FIRST_TEXT_TOKEN = FIRST_BYTE_TOKEN + 256;

const WORD_START = "▁";
const RECENT_CHARACTERS = 200_000;
const LONGEST_TOKEN = 16;
/** Below every real token's log-probability, so that bytes are the last resort. */
const UNKNOWN_SCORE = -100;

/** A unigram vocabulary: each token's text and log-probability, by id. */
export interface Vocabulary {
  /** Each with a line break after it. */
  readonly tokens: string;
  readonly scores: Float32Array;
}

/**
 * SentencePiece's unigram tokenizer. The hub's JavaScript one holds 240 MB for this vocabulary, and turns
 * "[SEP]" in a message into the control token.
 */
export class Tokenizer {
  readonly #ids: TokenIds;
  readonly #scores: Float32Array;
  /** A window is counted and then read, and most of it was in the turn before. */
  readonly #recent = new LRUCache<string, readonly number[]>({
    maxSize: RECENT_CHARACTERS,
    sizeCalculation: (_, text) => text.length + 50,
  });
  readonly #utf8 = new TextEncoder();

  constructor({ tokens, scores }: Vocabulary) {
    this.#scores = scores;
    this.#ids = new TokenIds(
      tokens,
      scores.length,
      (id, token) => id >= FIRST_TEXT_TOKEN && !token.includes("<extra_id_"),
    );
  }

  encode(text: string): readonly number[] {
    const known = this.#recent.get(text);
    if (known) return known;
    const words = text.normalize("NFKC").split(/[\s\p{Cc}\u200b-\u200f\u2581]+/u);
    const ids = words.flatMap((word) => (word ? this.#likeliestCut(WORD_START + word) : []));
    this.#recent.set(text, ids);
    return ids;
  }

  #likeliestCut(word: string): number[] {
    // For each end, the best score so far, where its last token starts, and that token. -1 is an unknown character.
    const best = Array<number>(word.length + 1).fill(Number.NEGATIVE_INFINITY);
    const starts = Array<number>(word.length + 1).fill(0);
    const last = Array<number>(word.length + 1).fill(-1);
    best[0] = 0;
    const offer = (start: number, end: number, id: number): void => {
      const score = (best[start] as number) + (this.#scores[id] ?? UNKNOWN_SCORE);
      if (score <= (best[end] as number)) return;
      best[end] = score;
      starts[end] = start;
      last[end] = id;
    };
    for (let start = 0; start < word.length; start++) {
      offer(start, start + ((word.codePointAt(start) as number) > 0xffff ? 2 : 1), -1);
      for (let end = start + 1; end <= Math.min(word.length, start + LONGEST_TOKEN); end++) {
        const id = this.#ids.get(word.slice(start, end));
        if (id !== undefined) offer(start, end, id);
      }
    }
    const reversed: number[] = [];
    for (let end = word.length; end > 0; end = starts[end] as number) {
      const id = last[end] as number;
      if (id >= 0) reversed.push(id);
      else
        for (const byte of this.#utf8.encode(word.slice(starts[end], end)).reverse())
          reversed.push(FIRST_BYTE_TOKEN + byte);
    }
    return reversed.reverse();
  }
}

/** The vocabulary in a hub's `tokenizer.json`. */
export function vocabularyIn(tokenizerJson: string): Vocabulary {
  const entries: [string, number][] = JSON.parse(tokenizerJson).model.vocab;
  return {
    tokens: entries.map(([token]) => `${token}\n`).join(""),
    scores: Float32Array.from(entries, ([, score]) => score),
  };
}
