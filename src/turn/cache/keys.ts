// A shared store finds its entries by these keys, so their spelling is part of format version 1.

import { digest } from "../../hashing/digest";
import type { Question } from "../../questions/question";
import type { State } from "../../window/state";

/** A question about one state, for one model. */
export interface Lookup {
  readonly windowKey: string;
  /** From `questionKey()`. */
  readonly key: string;
  readonly question: Question;
}

const LONGEST_PLAIN_KEY = 300;

export function windowKeyOf(fingerprint: string, state: State): string {
  return digest(JSON.stringify([fingerprint, state]));
}

/** Equal for questions that share an answer: thresholds and fallbacks are applied later. */
export function questionKey(question: Question): string {
  const { kind, text } = question;
  const outcomes = kind === "yesNo" ? null : kind === "choice" ? question.options : question.levels;
  if (!outcomes && text.length <= LONGEST_PLAIN_KEY && !text.startsWith("[")) return text;
  const json = JSON.stringify([kind, text, outcomes]);
  return json.length > LONGEST_PLAIN_KEY ? `[#${digest(json)}` : json;
}

export function storeKey({ windowKey, key }: Lookup): string {
  // As JSON, since UTF-8 would give all lone surrogates the same bytes.
  return `yeanay:1:${digest(JSON.stringify([windowKey, key]))}`;
}
