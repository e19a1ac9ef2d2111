import type { TurnAccess } from "../../turn/for-features/turn-access";
import type { StatementReport } from "../../turn/report";
import { Haystack } from "./haystack";
import { hasMarkup, type Keyed, KeyMatcher } from "./key-matcher";
import type { LoreOutcome, ScanOptions } from "./scan-types";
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
  readonly #active: Item[] = [];

  constructor(turn: TurnAccess, options: Omit<ScanOptions, "entries" | "matches">) {
    this.#turn = turn;
    this.#options = options;
    this.#keys = new KeyMatcher(turn);
  }

  /** Fills in `items`, and gives the active ones in their order. */
  async run(items: readonly Item[]): Promise<Item[]> {
    const { name, decisionsOnly, recursiveScanning, maxRecursionDepth } = this.#options;
    const rules = items.map(({ rule }) => rule);
    const timers = decisionsOnly ? undefined : new LoreTimers(this.#turn, name ?? "", rules);
    for (const item of items) {
      const hold = item.rule.enabled ? timers?.holdOn(item.rule) : "disabled";
      if (hold) this.#settle(item, hold, hold === "sticky");
    }
    await this.#round(items);
    if (recursiveScanning && !decisionsOnly) await this.#recurse(items, maxRecursionDepth ?? 3);
    timers?.start(this.#active.filter(({ why }) => why !== "sticky").map(({ rule }) => rule));
    return this.#active.sort(byOrder);
  }

  async #recurse(items: readonly Item[], rounds: number): Promise<void> {
    for (let round = 0, scanned = 0; round < rounds; round++) {
      const texts = this.#active.flatMap(({ text, rule }) => (text && !rule.preventRecursion ? text : []));
      if (texts.length === scanned) return;
      scanned = texts.length;
      await this.#round(items, new Haystack(texts));
    }
  }

  /** Without `content`, keys are tried on the chat. */
  async #round(items: readonly Item[], content?: Haystack): Promise<void> {
    const pending = items.filter((item) => this.#isDue(item, content) && this.#consider(item, content));
    // The content of an entry that needs no decision goes in the same request.
    await Promise.all([...pending.sort(byOrder).map((item) => this.#decide(item)), this.#render()]);
    await this.#render();
  }

  #isDue({ settled, rule }: Item, content: Haystack | undefined): boolean {
    if (settled) return false;
    if (content) return !rule.excludeRecursion;
    return !rule.delayUntilRecursion || this.#options.decisionsOnly === true;
  }

  /** Settles an entry or leaves it to a later round, unless its statement must be asked: then it says so. */
  #consider(item: Item, content: Haystack | undefined): boolean {
    const { decisionMode } = item.rule;
    const match = this.#match(item, content);
    if (!match && (decisionMode !== "trigger" || item.decision)) return false;
    item.why = match ?? "trigger";
    if (!this.#roll(item)) this.#settle(item, "probability", false);
    else if (match && decisionMode !== "require") this.#settle(item, match, true);
    return !item.settled;
  }

  #match(item: Item, content: Haystack | undefined): Why | undefined {
    if (item.rule.constant) return "constant";
    if (!this.#options.decisionsOnly) {
      const depth = item.rule.scanDepth ?? this.#options.scanDepth ?? undefined;
      const key = this.#keys.match(item, content ?? this.#keys.chat(depth));
      if (key !== undefined) {
        item.key = key;
        return content ? "recursion" : "key";
      }
    }
    return item.matchedByHost ? "host" : undefined;
  }

  #roll(item: Item): boolean {
    const { random = Math.random, decisionsOnly } = this.#options;
    const { probability } = item.rule;
    item.lucky ??= decisionsOnly || probability >= 100 || (probability > 0 && random() * 100 < probability);
    return item.lucky;
  }

  async #decide(item: Item): Promise<void> {
    const { decisionStatement: statement, decisionMode } = item.rule;
    const asking = this.#decisions.get(statement) ?? this.#turn.check(statement, sourceOf(item));
    this.#decisions.set(statement, asking);
    item.decision = await asking.catch((error: Error) => noteProblem(item, error));
    if (item.decision?.yes) return this.#settle(item, item.why, true);
    const { probability, status } = item.decision ?? {};
    item.why = probability !== undefined || status === "held" ? "no" : "unanswered";
    // A key in another entry's content may still activate a Trigger entry.
    item.settled = decisionMode === "require";
  }

  /** Gives the entries that have just activated their text. */
  async #render(): Promise<void> {
    const fresh = this.#active.filter(({ text }) => text === undefined).sort(byOrder);
    for (const item of fresh) item.text = item.rule.content.trim();
    const rendering = fresh
      .filter(({ rule }) => hasMarkup(rule.content))
      .map(async (item) => {
        const text = this.#turn.render(item.rule.content, sourceOf(item));
        item.text = (await text.catch((error: Error) => noteProblem(item, error))) ?? "";
      });
    await Promise.all(rendering);
  }

  #settle(item: Item, why: Why, active: boolean): void {
    Object.assign(item, { settled: true, why, active });
    if (active) this.#active.push(item);
  }
}

function byOrder(a: Item, b: Item): number {
  return a.rule.order - b.rule.order || a.index - b.index;
}

function sourceOf({ rule, index }: Item): string {
  return `lorebook:${rule.id ?? index}`;
}

/** One entry past a template limit must not cost the turn all its lore. */
function noteProblem(item: Item, { message }: Error): undefined {
  item.problem = message;
}
