import * as z from "zod/mini";
import type { TurnAccess } from "../../turn/for-features/turn-access";
import { shortDigest } from "../../turn/snapshot/short-digest";
import type { LoreRule } from "./entry";

const NAME = "lorebook";
const MAX_TIMERS = 5_000;

/** The last turn on which an entry is sticky, and the last on which it cools. */
type Timer = readonly [sticky: number, cooldown: number];

const storedSchema = z.object({
  version: z.literal(1),
  timers: z.array(z.tuple([z.string(), z.tuple([z.number(), z.number()])])),
});

/** The sticky, cooldown and delay of one lorebook's entries. They count turns, so a swipe does not move them. */
export class LoreTimers {
  readonly #turn: TurnAccess;
  readonly #book: string;
  readonly #running: Map<string, Timer>;
  /** Ids that several entries with timers have, as when two books are joined. */
  readonly #sharedIds = new Set<string | undefined>([undefined]);
  readonly #age: number;

  constructor(turn: TurnAccess, book: string, rules: readonly LoreRule[]) {
    this.#turn = turn;
    this.#book = book;
    this.#running = read(turn.remembered(NAME));
    const seen = new Set<string | undefined>();
    for (const { id } of rules.filter(hasTimer)) (seen.has(id) ? this.#sharedIds : seen).add(id);
    const longestDelay = rules.reduce((longest, { delay }) => Math.max(longest, delay), 0);
    this.#age = ageOf(turn, longestDelay);
  }

  holdOn(rule: LoreRule): "sticky" | "cooldown" | "delayed" | undefined {
    const { turnNumber } = this.#turn;
    const timer = this.#running.size > 0 && hasTimer(rule) && this.#running.get(this.#key(rule));
    if (timer && turnNumber <= timer[1]) return turnNumber <= timer[0] ? "sticky" : "cooldown";
    return this.#age <= rule.delay ? "delayed" : undefined;
  }

  /** Starts the timers of the entries that have just activated, and drops those that have run out. */
  start(rules: readonly LoreRule[]): void {
    const { turnNumber } = this.#turn;
    this.#turn.remember(NAME, (latest) => {
      const all = read(latest);
      for (const rule of rules.filter(hasTimer))
        all.set(this.#key(rule), [turnNumber + rule.sticky, turnNumber + rule.sticky + rule.cooldown]);
      const timers = [...all].filter(([, [, end]]) => end > turnNumber).slice(-MAX_TIMERS);
      return timers.length > 0 ? { version: 1, timers } : undefined;
    });
  }

  #key({ id, keys, content, decisionStatement }: LoreRule): string {
    const own = this.#sharedIds.has(id)
      ? shortDigest(JSON.stringify([id, keys, content, decisionStatement]))
      : id;
    return `${this.#book}/${own}`;
  }
}

function hasTimer({ sticky, cooldown }: LoreRule): boolean {
  return sticky > 0 || cooldown > 0;
}

function read(stored: unknown): Map<string, Timer> {
  return new Map(stored === undefined ? [] : storedSchema.safeParse(stored).data?.timers);
}

/** Which turn of the chat this is, counted no further than needed. A chat may be older than its snapshot. */
function ageOf({ messages, turnNumber }: TurnAccess, limit: number): number {
  let userMessages = 0;
  for (let index = messages.length - 1; index >= 0 && Math.max(turnNumber, userMessages) <= limit; index--)
    if (messages[index]?.role === "user") userMessages++;
  return Math.max(turnNumber, userMessages);
}
