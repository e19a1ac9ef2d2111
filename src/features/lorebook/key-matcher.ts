import type { Dialect } from "../../template/syntax";
import type { TurnAccess } from "../../turn/for-features/turn-access";
import { MAX_DEPTH, type Message } from "../../window/message";
import { type Chat, recentMessages } from "../../window/recent-messages";
import { canonical } from "../text";
import { isWholeAsciiWord, isWholeWord } from "../words";
import type { LoreRule } from "./entry";
import { Haystack } from "./haystack";
import {
  isValidInJavaScript,
  mayMatch,
  type Pattern,
  PatternRunner,
  withoutUnicodeEscapes,
  withSlashes,
} from "./regex-key";

/** An entry whose keys are being tried. */
export interface Keyed {
  readonly rule: LoreRule;
  problem?: string;
}

/** Where keys are looked for. One that holds a key is enough. */
export type Texts = readonly Haystack[];

const MACRO = /\{\{(?:[^{}]|\{\{[^{}]*\}\})*\}\}|<<\w+>>/g;

export function hasMarkup(text: string): boolean {
  return text.includes("{{") || /<<|<(?:user|bot|char|group)>/i.test(text);
}

/** Tries entries' keys, as the application that a book came from would. */
export class KeyMatcher {
  readonly #turn: TurnAccess;
  readonly #dialect: Dialect | undefined;
  readonly #chats = new Map<number | undefined, Haystack>();
  readonly #fields = new Map<string, Haystack>();
  readonly #patterns = new PatternRunner();

  constructor(turn: TurnAccess, dialect: Dialect | undefined) {
    this.#turn = turn;
    this.#dialect = dialect;
  }

  /** The newest messages. Default depth: the turn's. */
  chat(depth: number | undefined): Haystack {
    const haystack = this.#chats.get(depth) ?? new Haystack(this.#lines(depth));
    this.#chats.set(depth, haystack);
    return haystack;
  }

  #lines(depth: number | undefined): string[] {
    const isSillyTavern = this.#dialect === "sillytavern";
    if (isSillyTavern && depth === 0) return [];
    const count = depth === undefined ? depth : Math.min(depth || MAX_DEPTH, MAX_DEPTH);
    if (!isSillyTavern) return this.#turn.window(count).map(({ content }) => content);
    const { chat, char, user } = this.#turn;
    const window = count
      ? recentMessages(withNarrator(chat), { depth: count, char, user })
      : this.#turn.window();
    // Authors match one speaker's messages by this mark, as in /\x01{{user}}:/.
    return window.reverse().map(({ name, content }) => `\x01${name ? `${name}: ` : ""}${content}`);
  }

  /** A field of the responder's card, or the persona. */
  field(name: string): Haystack {
    const haystack = this.#fields.get(name) ?? new Haystack([this.#turn.cardText(name)]);
    this.#fields.set(name, haystack);
    return haystack;
  }

  /** The key that matched, if one did and the secondary keys agree. */
  match(item: Keyed, texts: Texts): string | undefined {
    for (const key of item.rule.keys)
      if (this.#has(item, key, texts)) return this.#secondaryKeysAgree(item, texts) ? key : undefined;
    return undefined;
  }

  /** How many of its keys speak for an entry, where the best of a group wins. */
  score(item: Keyed, texts: Texts): number {
    const { keys, secondaryKeys, selective, selectiveLogic } = item.rule;
    const counted = selective && !selectiveLogic.startsWith("not") ? [...keys, ...secondaryKeys] : keys;
    return counted.filter((key) => this.#has(item, key, texts)).length;
  }

  #secondaryKeysAgree(item: Keyed, texts: Texts): boolean {
    const { selective, secondaryKeys, selectiveLogic } = item.rule;
    const found = (selective ? secondaryKeys.filter((key) => key.trim()) : []).map((key) =>
      this.#has(item, key, texts),
    );
    if (found.length === 0) return true;
    if (selectiveLogic === "and_all") return found.every((one) => one === true);
    if (selectiveLogic === "not_all") return found.includes(false);
    return selectiveLogic === "not" ? found.every((one) => one === false) : found.includes(true);
  }

  /** Undefined for a key that could not be tried, which then never speaks for its entry. */
  #has(item: Keyed, typed: string, texts: Texts): boolean | undefined {
    const written = typed.trim();
    try {
      const pattern = this.#patternOf(written, item.rule);
      const result = pattern ? this.#matches(pattern, texts) : this.#occurs(written, item.rule, texts);
      if (typeof result === "boolean") return result;
      item.problem = `The key ${written.slice(0, 80)} was not tried: ${result}.`;
    } catch (error) {
      item.problem = (error as Error).message;
    }
    return undefined;
  }

  #patternOf(key: string, rule: LoreRule): Pattern | undefined {
    const written = patternOf(key, rule, this.#dialect);
    if (!written) return undefined;
    // A name is text, also inside a pattern.
    const literal = (macro: string): string => this.#expand(macro).replace(/[$()*+.?[\\\]^{|}-]/g, "\\$&");
    const pattern = {
      ...written,
      source: canonical(withoutUnicodeEscapes(written.source.replace(MACRO, literal))),
    };
    // Both applications read an invalid pattern as plain text.
    return this.#dialect && !isValidInJavaScript(pattern) ? undefined : pattern;
  }

  #matches(pattern: Pattern, texts: Texts): boolean | string {
    for (const haystack of texts) {
      const result =
        mayMatch(pattern, (word) => haystack.has(word, false)) && this.#patterns.test(pattern, haystack.text);
      if (result) return result;
    }
    return false;
  }

  #occurs(written: string, { caseSensitive, matchWholeWords }: LoreRule, texts: Texts): boolean {
    const key = hasMarkup(written) ? this.#expand(written) : written;
    const isWhole = this.#dialect === "sillytavern" ? !/\s/.test(key) && isWholeAsciiWord : isWholeWord;
    return (
      key !== "" && texts.some((haystack) => haystack.has(key, caseSensitive, matchWholeWords && isWhole))
    );
  }

  #expand(text: string): string {
    return this.#turn.expand(text, this.#dialect);
  }
}

/** SillyTavern's narrator writes system messages under a name. One without a name is the host's instruction. */
function withNarrator(chat: Chat): Chat {
  return {
    length: chat.length,
    at(index) {
      const message = chat.at(index) as Message | undefined;
      return message?.role === "system" && message.name ? { ...message, role: "narrator" } : message;
    },
  };
}

/** The regular expression that a key stands for, if it stands for one. */
export function patternOf(
  key: string,
  { useRegex, caseSensitive }: LoreRule,
  dialect: Dialect | undefined,
): Pattern | undefined {
  const slashed = (dialect !== "marinara" || useRegex) && withSlashes(key);
  return slashed || (useRegex && key ? { source: key, flags: caseSensitive ? "" : "i" } : undefined);
}
