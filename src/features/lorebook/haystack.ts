import { canonical, fold } from "../text";
import type { WordTest } from "../words";

const SLOTS = 2 ** 16;

/** A text that thousands of keys are looked for in. */
export class Haystack {
  readonly text: string;
  readonly #folded: string;
  /** Which runs of three characters occur, so that most keys are ruled out without a search, which would take ten times as long. */
  readonly #runs = new Uint8Array(SLOTS);

  constructor(parts: readonly string[]) {
    this.text = canonical(parts.join("\n").replaceAll("\r\n", "\n"));
    this.#folded = fold(this.text);
    for (let at = 0, run = 0; at < this.#folded.length; at++) {
      run = extend(run, this.#folded.charCodeAt(at));
      this.#runs[run] = 1;
    }
  }

  has(key: string, caseSensitive: boolean, isWhole?: WordTest | false): boolean {
    const folded = fold(key);
    for (let at = 0, run = 0; at < folded.length; at++) {
      run = extend(run, folded.charCodeAt(at));
      if (at >= 2 && !this.#runs[run]) return false;
    }
    const text = caseSensitive ? this.text : this.#folded;
    const needle = caseSensitive ? canonical(key) : folded;
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1))
      if (!isWhole || isWhole(text, at, at + needle.length)) return true;
    return false;
  }
}

/** A hash of the last three characters: older ones are shifted out. */
function extend(run: number, code: number): number {
  return ((run << 6) ^ code) & (SLOTS - 1);
}
