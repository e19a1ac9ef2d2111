import { shortDigest } from "../../hashing/short-digest";
import type { TurnAccess } from "../../turn/for-features/turn-access";
import type { Timer } from "../../turn/snapshot/timers";
import { readMessageOrSkip } from "../../window/read-message";
import type { LoreRule } from "./entry";
import type { ScanOptions } from "./scan-types";

export type Hold = "sticky" | "cooldown" | "delayed" | "used_up";

/** What an entry's timer is kept under: digests of its id, of what activates it, and of its content. */
type Key = readonly [id: string, trigger: string, content: string];

/** The sticky, cooldown, delay and ephemeral of one lorebook's entries. A swipe does not move them. */
export class LoreTimers {
  readonly #turn: TurnAccess;
  readonly #book: string;
  readonly #countsMessages: boolean;
  /** For each entry that has timers, its own key, and the key under which the snapshot has one. */
  readonly #keys = new Map<LoreRule, { own: string; stored: string | undefined }>();
  /** The chat's age, in turns or in messages. */
  readonly #age: number;

  constructor(turn: TurnAccess, book: Omit<ScanOptions, "entries" | "matches">, rules: readonly LoreRule[]) {
    this.#turn = turn;
    this.#book = book.name ?? "";
    this.#countsMessages = book.dialect === "sillytavern";
    this.#findKeys(rules.filter(hasTimer), outlineOf(book, rules));
    const longestDelay = rules.reduce((longest, { delay }) => Math.max(longest, delay), 0);
    const isNeeded = longestDelay > 0 || this.#keys.size > 0;
    this.#age = this.#countsMessages ? (isNeeded ? messageCount(turn) : 0) : turnCount(turn, longestDelay);
  }

  holdOn(rule: LoreRule): Hold | undefined {
    const timer = this.#timerOf(rule);
    const hold =
      timer && (timer.atMessages === undefined ? this.#byTurns(timer) : this.#byMessages(rule, timer));
    if (hold) return hold;
    if (rule.ephemeral > 0 && (timer?.activations ?? 0) >= rule.ephemeral) return "used_up";
    return this.#age < rule.delay + Number(!this.#countsMessages) ? "delayed" : undefined;
  }

  /** Starts the timers of the entries that have just activated. */
  start(rules: readonly LoreRule[]): void {
    for (const rule of rules.filter(hasTimer)) {
      const sticky = this.#turn.turnNumber + rule.sticky;
      this.#set(rule, {
        ...((rule.sticky > 0 || !this.#countsMessages) && { sticky }),
        cooldown: sticky + rule.cooldown,
        ...(this.#countsMessages && { atMessages: this.#age }),
        ...(rule.ephemeral > 0 && { activations: (this.#timerOf(rule)?.activations ?? 0) + 1 }),
      });
    }
  }

  #byTurns({ sticky = 0, cooldown = 0 }: Timer): Hold | undefined {
    const { turnNumber } = this.#turn;
    return turnNumber <= sticky ? "sticky" : turnNumber <= cooldown ? "cooldown" : undefined;
  }

  /** A turn adds at least one message, so the turn numbers in such a timer only say when it can be forgotten. */
  #byMessages(rule: LoreRule, { sticky, atMessages = 0, activations }: Timer): Hold | undefined {
    const { turnNumber } = this.#turn;
    const passed = this.#age - atMessages;
    if (passed <= 0) return undefined;
    if (sticky === undefined) return passed < rule.cooldown ? "cooldown" : undefined;
    if (passed < rule.sticky) return "sticky";
    if (rule.cooldown === 0) return undefined;
    this.#set(rule, { cooldown: turnNumber + rule.cooldown, atMessages: this.#age, activations });
    return "cooldown";
  }

  #timerOf(rule: LoreRule): Timer | undefined {
    const stored = this.#keys.get(rule)?.stored;
    return stored === undefined ? undefined : this.#turn.timers.get(stored);
  }

  #set(rule: LoreRule, timer: Timer): void {
    const { own = "", stored } = this.#keys.get(rule) ?? {};
    if (stored !== undefined) this.#turn.setTimer(stored, undefined);
    this.#turn.setTimer(own, timer);
  }

  /**
   * Nearly every book numbers its entries from 0, so an id alone would mix books up. An entry that was edited keeps
   * its timer as long as either its content or what activates it is unchanged.
   */
  #findKeys(rules: readonly LoreRule[], outline: string): void {
    const { timers } = this.#turn;
    const keys = new Map(rules.map((rule) => [rule, keyOf(this.#book, outline, rule)]));
    const claimed = new Set([...keys.values()].map((key) => key.join(" ")));
    const byHalf = new Map<string, string>();
    for (const stored of rules.length > 0 ? timers.keys() : []) {
      if (!claimed.has(stored)) for (const half of halvesOf(stored.split(" "))) byHalf.set(half, stored);
    }
    for (const [rule, key] of keys) {
      const own = key.join(" ");
      const edited = halvesOf(key).map((half) => byHalf.get(half));
      const earlier = [
        own,
        ...edited,
        ...(byHalf.size + timers.size > 0 ? version1Keys(this.#book, rule) : []),
      ];
      this.#keys.set(rule, { own, stored: earlier.find((one) => one !== undefined && timers.has(one)) });
    }
  }
}

function hasTimer({ sticky, cooldown, ephemeral }: LoreRule): boolean {
  return sticky > 0 || cooldown > 0 || ephemeral > 0;
}

const digestsByRule = new WeakMap<LoreRule, readonly [trigger: string, content: string]>();

/** What tells a book from another with a like entry, and outlasts an edit of any content. */
function outlineOf(
  { dialect, scanDepth, recursiveScanning }: Partial<ScanOptions>,
  rules: readonly LoreRule[],
): string {
  return shortDigest(
    JSON.stringify([dialect, scanDepth, recursiveScanning, rules.length, rules[0]?.keys, rules.at(-1)?.keys]),
  );
}

function keyOf(book: string, outline: string, rule: LoreRule): Key {
  const { id, content, order: _, ...activation } = rule;
  const digest = (text: string): string => text && shortDigest(text).slice(-7);
  // Two books' entries with the same trigger share a timer, which is right only if they always activate together.
  const isSure = (rule.keys.length > 0 || rule.decisionStatement) && rule.probability >= 100 && !rule.group;
  const digests = digestsByRule.get(rule) ?? [
    digest(isSure ? JSON.stringify(activation) : ""),
    digest(content),
  ];
  digestsByRule.set(rule, digests);
  if (id === undefined) return [`${digest(book)}-`, ...digests];
  return [digest(`${book}/${id}`), digests[0] && digest(outline + digests[0]), digests[1]];
}

/** None for an entry without an id, which has nothing to be known by once it is edited. */
function halvesOf([id = "-", trigger, content]: readonly string[]): string[] {
  if (id.endsWith("-")) return [];
  return [trigger && `${id} ${trigger} `, content && `${id}  ${content}`].filter(
    (half): half is string => !!half,
  );
}

/** What a snapshot of version 1 kept an entry's timer under. */
function version1Keys(book: string, { id, keys, content, decisionStatement }: LoreRule): string[] {
  return [`${book}/${id}`, `${book}/${shortDigest(JSON.stringify([id, keys, content, decisionStatement]))}`];
}

/** Which turn of the chat this is, counted no further than needed. A chat may be older than its snapshot. */
function turnCount({ chat, turnNumber }: TurnAccess, limit: number): number {
  let userMessages = 0;
  for (let index = chat.length - 1; index >= 0 && Math.max(turnNumber, userMessages) <= limit; index--)
    if (readMessageOrSkip(chat.at(index))?.role === "user") userMessages++;
  return Math.max(turnNumber, userMessages);
}

/** The messages before the reply that are not hidden. */
function messageCount({ chat, phase, scrolledOut }: TurnAccess): number {
  let count = scrolledOut - Number(phase === "afterReply");
  for (let index = 0; index < chat.length; index++)
    count += Number(!(chat.at(index) as { hidden?: unknown })?.hidden);
  return count;
}
