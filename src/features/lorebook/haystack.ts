import { canonical, fold, splitsWord } from "../text";

const GRAM = 3;
const SLOTS = 2 ** 16;

/** A text that thousands of keys are looked for in. */
export class Haystack {
  readonly text: string;
  readonly #folded: string;
  /** Which runs of three characters occur, so that most keys are ruled out without a search. */
  readonly #grams = new Uint8Array(SLOTS);

  constructor(parts: readonly string[]) {
    this.text = canonical(parts.join("\n"));
    this.#folded = fold(this.text);
    for (let at = 0; at + GRAM <= this.#folded.length; at++) this.#grams[slotOf(this.#folded, at)] = 1;
  }

  has(key: string, caseSensitive: boolean, wholeWords: boolean): boolean {
    const folded = fold(key);
    for (let at = 0; at + GRAM <= folded.length; at++) if (!this.#grams[slotOf(folded, at)]) return false;
    const [text, needle] = caseSensitive ? [this.text, canonical(key)] : [this.#folded, folded];
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1))
      if (!wholeWords || !(splitsWord(text, at) || splitsWord(text, at + needle.length))) return true;
    return false;
  }
}

function slotOf(text: string, at: number): number {
  return (text.charCodeAt(at) * 1_369 + text.charCodeAt(at + 1) * 37 + text.charCodeAt(at + 2)) % SLOTS;
}
