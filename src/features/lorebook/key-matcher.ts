import type { TurnAccess } from "../../turn/for-features/turn-access";
import { MAX_DEPTH } from "../../window/message";
import type { LoreRule } from "./entry";
import { Haystack } from "./haystack";
import { PatternRunner, patternOf, requiredWords } from "./regex-key";

/** An entry whose keys are being tried. */
export interface Keyed {
  readonly rule: LoreRule;
  problem?: string;
}

export function hasMarkup(text: string): boolean {
  return text.includes("{{") || text.includes("<<");
}

/** Tries entries' keys on the chat, or on other entries' content. */
export class KeyMatcher {
  readonly #turn: TurnAccess;
  readonly #chats = new Map<number | undefined, Haystack>();
  readonly #patterns = new PatternRunner();

  constructor(turn: TurnAccess) {
    this.#turn = turn;
  }

  /** The newest messages. Default depth: the turn's. */
  chat(depth: number | undefined): Haystack {
    const reach = depth === undefined ? depth : Math.min(depth || MAX_DEPTH, MAX_DEPTH);
    let haystack = this.#chats.get(reach);
    if (!haystack) {
      haystack = new Haystack(this.#turn.window(reach).map(({ content }) => content));
      this.#chats.set(reach, haystack);
    }
    return haystack;
  }

  /** The key that matched, if one did and the secondary keys agree. */
  match(item: Keyed, haystack: Haystack): string | undefined {
    for (const key of item.rule.keys)
      if (this.#has(item, key, haystack)) return this.#secondaryKeysAgree(item, haystack) ? key : undefined;
    return undefined;
  }

  #secondaryKeysAgree(item: Keyed, haystack: Haystack): boolean {
    const { selective, secondaryKeys, selectiveLogic } = item.rule;
    const keys = selective ? secondaryKeys.filter((key) => key.trim()) : [];
    if (keys.length === 0) return true;
    const found = keys.filter((key) => this.#has(item, key, haystack)).length;
    if (selectiveLogic === "and_all") return found === keys.length;
    if (selectiveLogic === "not_all") return found < keys.length;
    return selectiveLogic === "not" ? found === 0 : found > 0;
  }

  #has(item: Keyed, typed: string, haystack: Haystack): boolean {
    const written = typed.trim();
    if (!written) return false;
    const { useRegex, caseSensitive, matchWholeWords } = item.rule;
    const pattern = patternOf(written, useRegex, caseSensitive);
    if (!pattern) {
      const key = hasMarkup(written) ? this.#expand(item, written) : written;
      return key !== "" && haystack.has(key, caseSensitive, matchWholeWords);
    }
    if (requiredWords(pattern).some((word) => word.length >= 3 && !haystack.has(word, false, false)))
      return false;
    const result = this.#patterns.test(pattern, haystack.text);
    if (typeof result === "string")
      item.problem = `The key ${written.slice(0, 80)} was not tried: ${result}.`;
    return result === true;
  }

  #expand(item: Keyed, key: string): string {
    try {
      return this.#turn.expand(key);
    } catch (error) {
      item.problem = (error as Error).message;
      return "";
    }
  }
}
