import { type State, stateToJson } from "./state";

const HANGUL = /\p{Script=Hangul}/u;
const HAN_OR_KANA = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}ー]/u;
const BEYOND_ALPHABETS = /[\u{1100}-\u{10ffff}]/gu;

/** A tokenizer-free estimate, per code point: Hangul 0.5, Han and kana 0.67, anything else 0.25. */
export function estimateTokens(text: string): number {
  // Counted in hundredths, since sums of 0.67 would drift across a whole number.
  let hundredths = text.length * 25;
  for (const [character] of text.matchAll(BEYOND_ALPHABETS)) {
    const weight = HANGUL.test(character) ? 50 : HAN_OR_KANA.test(character) ? 67 : 25;
    hundredths += weight - character.length * 25;
  }
  return Math.ceil(hundredths / 100);
}

export function estimateStateTokens(state: State): number {
  const json = stateToJson(state);
  return estimateTokens(typeof json === "string" ? json : JSON.stringify(json));
}
