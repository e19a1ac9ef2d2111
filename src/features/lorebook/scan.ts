import type { StatementReport } from "../../turn/report";
import type { TurnAccess } from "../../turn/turn-access";
import { Haystack } from "./haystack";
import { hasMarkup, type Keyed, KeyMatcher } from "./key-matcher";
import type { LoreOutcome, ScanOptions } from "./scan-lorebook";
import { LoreTimers } from "./timers";

type Why = LoreOutcome["why"];

/** An entry on its way through a scan. */
export interface Item extends Keyed {
  readonly index: number;
  readonly matchedByHost: boolean;
  active: boolean;
  why: Why;
  /** Whether no later round can change anything. */
  settled: boolean;
  /** The result of its one roll. */
  lucky?: boolean;
  round?: number;
  key?: string;
  decision?: StatementReport;
  text?: string;
}

/** One scan of a lorebook: a round over the chat, then one over the activated content for each level of recursion. */
export class Scan {
  readonly #turn: TurnAccess;
  readonly #options: Omit<ScanOptions, "entries" | "matches">;
  readonly #keys: KeyMatcher;
  readonly #decisions = new Map<string, Promise<StatementReport>>();

  constructor(turn: TurnAccess, options: Omit<ScanOptions, "entries" | "matches">) {
    this.#turn = turn;
    this.#options = options;
    this.#keys = new KeyMatcher(turn);
  }

  /** Fills in `items`, which come in their `order`. */
  async run(items: readonly Item[]): Promise<void> {
    const { name, decisionsOnly, recursiveScanning, maxRecursionDepth } = this.#options;
    const rules = items.map(({ rule }) => rule);
    const timers = decisionsOnly ? undefined : new LoreTimers(this.#turn, name ?? "", rules);
    for (const item of items) applyHold(item, timers);
    await this.#round(items, 0);
    const lastRound = recursiveScanning && !decisionsOnly ? (maxRecursionDepth ?? 3) : 0;
    for (let round = 1; round <= lastRound; round++) {
      const sources = items.filter(({ text, rule }) => text && !rule.preventRecursion);
      if (!sources.some((item) => item.round === round - 1)) break;
      await this.#round(items, round, new Haystack(sources.map(({ text }) => text ?? "")));
    }
    timers?.start(items.filter(({ active, why }) => active && why !== "sticky").map(({ rule }) => rule));
  }

  async #round(items: readonly Item[], round: number, content?: Haystack): Promise<void> {
    const deciding: Promise<void>[] = [];
    for (const item of items) {
      const pending = this.#isDue(item, round) ? this.#consider(item, round, content) : undefined;
      if (pending) deciding.push(pending);
    }
    // The content of an entry that needs no decision goes in the same request.
    await Promise.all([...deciding, this.#render(items, round)]);
    if (deciding.length > 0) await this.#render(items, round);
  }

  #isDue({ settled, rule }: Item, round: number): boolean {
    if (settled) return false;
    return round > 0
      ? !rule.excludeRecursion
      : !rule.delayUntilRecursion || this.#options.decisionsOnly === true;
  }

  /** Settles an entry, leaves it to a later round, or asks its statement. */
  #consider(item: Item, round: number, content: Haystack | undefined): Promise<void> | undefined {
    const { decisionMode } = item.rule;
    const match = this.#match(item, content);
    if (!match && (decisionMode !== "trigger" || item.decision)) return;
    if (!this.#roll(item)) settle(item, "probability");
    else if (match && decisionMode !== "require") settle(item, match, round);
    else return this.#decide(item, match, round);
  }

  #match(item: Item, content: Haystack | undefined): Why | undefined {
    if (item.rule.constant) return "constant";
    if (!this.#options.decisionsOnly) {
      const depth = item.rule.scanDepth ?? this.#options.scanDepth ?? undefined;
      item.key = this.#keys.match(item, content ?? this.#keys.chat(depth));
      if (item.key !== undefined) return content ? "recursion" : "key";
    }
    return item.matchedByHost ? "host" : undefined;
  }

  #roll(item: Item): boolean {
    const { random = Math.random, decisionsOnly } = this.#options;
    const { probability } = item.rule;
    item.lucky ??= decisionsOnly || probability >= 100 || (probability > 0 && random() * 100 < probability);
    return item.lucky;
  }

  async #decide(item: Item, match: Why | undefined, round: number): Promise<void> {
    const statement = item.rule.decisionStatement;
    const asking = this.#decisions.get(statement) ?? this.#turn.check(statement, sourceOf(item));
    this.#decisions.set(statement, asking);
    item.decision = await asking.catch((error: Error) => noteProblem(item, error));
    if (item.decision?.yes) return settle(item, match ?? "trigger", round);
    const { probability, status } = item.decision ?? {};
    item.why = probability !== undefined || status === "held" ? "no" : "unanswered";
    // A key in another entry's content may still activate a Trigger entry.
    item.settled = match !== undefined;
  }

  async #render(items: readonly Item[], round: number): Promise<void> {
    const fresh = items.filter((item) => item.round === round && item.text === undefined);
    for (const item of fresh) item.text = item.rule.content.trim();
    const rendering = fresh
      .filter(({ rule }) => hasMarkup(rule.content))
      .map(async (item) => {
        const text = this.#turn.render(item.rule.content, sourceOf(item), { dryRun: true });
        item.text = (await text.catch((error: Error) => noteProblem(item, error))) ?? "";
      });
    await Promise.all(rendering);
  }
}

function applyHold(item: Item, timers: LoreTimers | undefined): void {
  const hold = item.rule.enabled ? timers?.holdOn(item.rule) : "disabled";
  if (hold) settle(item, hold, hold === "sticky" ? 0 : undefined);
}

/** With a `round`, the entry activates in it. */
function settle(item: Item, why: Why, round?: number): void {
  item.settled = true;
  item.why = why;
  item.active = round !== undefined;
  item.round = round;
}

function sourceOf({ rule, index }: Item): string {
  return `lorebook:${rule.id ?? index}`;
}

/** One entry past a template limit must not cost the turn all its lore. */
function noteProblem(item: Item, { message }: Error): undefined {
  item.problem = message;
}
