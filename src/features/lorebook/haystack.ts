import { canonical, fold, splitsWord } from "../text";

const SLOTS = 2 ** 16;
const SPACE = 0x20;
const FIRST_ACCENT = 0x300;

/** A text that thousands of keys are looked for in. */
export class Haystack {
  readonly text: string;
  readonly #folded: string;
  /** Which runs of three characters occur, so that most keys are ruled out without a search. */
  readonly #runs = new Uint8Array(SLOTS);

  constructor(parts: readonly string[]) {
    this.text = canonical(parts.join("\n"));
    this.#folded = fold(this.text);
    for (let at = 0, run = 0; at < this.#folded.length; at++) {
      run = extend(run, this.#folded.charCodeAt(at));
      this.#runs[run] = 1;
    }
  }

  /**
   * Whether a key, as it was typed, can be ruled out by the plain Latin words that it starts with. It builds no
   * string, which is what makes a large lorebook quick.
   */
  lacks(key: string): boolean {
    for (let at = 0, run = 0, length = 0; at < key.length; at++) {
      const code = key.charCodeAt(at);
      const lower = code | 0x20;
      if (code !== SPACE && (lower < 0x61 || lower > 0x7a)) return false;
      length = code === SPACE ? 0 : length + 1;
      run = extend(run, lower);
      // An accent that follows would make the last letter another one.
      if (length >= 3 && !this.#runs[run]) return !(key.charCodeAt(at + 1) >= FIRST_ACCENT);
    }
    return false;
  }

  has(key: string, caseSensitive: boolean, wholeWords: boolean): boolean {
    const folded = fold(key);
    for (let at = 0, run = 0; at < folded.length; at++) {
      run = extend(run, folded.charCodeAt(at));
      if (at >= 2 && !this.#runs[run]) return false;
    }
    const text = caseSensitive ? this.text : this.#folded;
    const needle = caseSensitive ? canonical(key) : folded;
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1))
      if (!wholeWords || !(splitsWord(text, at) || splitsWord(text, at + needle.length))) return true;
    return false;
  }
}

/** A hash of the last three characters: older ones are shifted out. */
function extend(run: number, code: number): number {
  return ((run << 6) ^ code) & (SLOTS - 1);
}
