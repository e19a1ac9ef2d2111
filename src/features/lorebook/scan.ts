import type { TurnAccess } from "../../turn/for-features/turn-access";
import type { StatementReport } from "../../turn/report";
import { Budget } from "./budget";
import { filterProblem, passesFilters } from "./filters";
import { Groups } from "./groups";
import { Haystack } from "./haystack";
import { hasMarkup, type Keyed, KeyMatcher, type Texts } from "./key-matcher";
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
  readonly #isSillyTavern: boolean;
  readonly #random: () => number;
  readonly #keys: KeyMatcher;
  readonly #groups: Groups<Item>;
  readonly #budget: Budget<Item>;
  readonly #decisions = new Map<string, Promise<StatementReport>>();
  readonly #active: Item[] = [];
  /** Those that the round in hand would activate, if groups and budget let it. */
  #candidates: Item[] = [];
  /** In a round of recursion: what has been activated, and up to which `delayUntilRecursion` entries take part. */
  #recursion: { content: Haystack; level: number } | undefined;

  constructor(turn: TurnAccess, options: Omit<ScanOptions, "entries" | "matches">) {
    const dialect = options.dialect ?? undefined;
    this.#turn = turn;
    this.#options = options;
    this.#isSillyTavern = dialect === "sillytavern";
    this.#random = options.random ?? turn.random;
    this.#keys = new KeyMatcher(turn, dialect);
    this.#groups = new Groups(dialect, this.#random, (item) => this.#keys.score(item, this.#textsFor(item)));
    let input: Texts | undefined;
    this.#budget = new Budget(options, (item) => {
      input ??= [new Haystack([turn.window().findLast(({ role }) => role === "user")?.content ?? ""])];
      return this.#keys.match(item, input) !== undefined;
    });
  }

  /** Fills in `items`, and gives the active ones in their order. */
  async run(items: readonly Item[]): Promise<Item[]> {
    const { decisionsOnly, recursiveScanning } = this.#options;
    const rules = items.map(({ rule }) => rule);
    const timers = decisionsOnly ? undefined : new LoreTimers(this.#turn, this.#options, rules);
    for (const item of items) {
      const why = this.#ruledOut(item) ?? timers?.holdOn(item.rule);
      if (why) this.#settle(item, why, why === "sticky");
    }
    await this.#round(items);
    if (recursiveScanning && !decisionsOnly) await this.#recurse(items);
    timers?.start(this.#active.filter(({ why }) => why !== "sticky").map(({ rule }) => rule));
    return this.#active.sort(byOrder);
  }

  #ruledOut(item: Item): Why | undefined {
    const { responder, generation } = this.#turn;
    if (this.#options.enabled === false || !item.rule.enabled) return "disabled";
    item.problem = filterProblem(item.rule, responder);
    return item.problem || !passesFilters(item.rule, responder, generation) ? "filtered" : undefined;
  }

  async #recurse(items: readonly Item[]): Promise<void> {
    const levels = [...new Set(items.map(({ rule }) => rule.delayUntilRecursion || 1))].sort((a, b) => a - b);
    const rounds = this.#options.maxRecursionDepth ?? 3;
    for (let round = 0, scanned = 0; round < rounds && !this.#budget.isClosed; round++) {
      const texts = this.#active.flatMap(({ text, rule }) => (text && !rule.preventRecursion ? text : []));
      // The next level gets its turn once this one finds nothing more.
      if (texts.length === scanned && (levels.shift() === undefined || levels.length === 0)) return;
      scanned = texts.length;
      this.#recursion = { content: new Haystack(texts), level: levels[0] ?? 1 };
      await this.#round(items);
    }
  }

  async #round(items: readonly Item[]): Promise<void> {
    const pending = items.filter((item) => this.#isDue(item) && this.#consider(item));
    // The content of an entry that needs no decision goes in the same request.
    await Promise.all([...pending.sort(byOrder).map((item) => this.#decide(item)), this.#render()]);
    this.#candidates.sort((a, b) => a.index - b.index);
    this.#keepOut(this.#groups.losers(this.#candidates), "group");
    this.#keepOut(
      new Set(this.#candidates.filter((item) => item.why !== "sticky" && !this.#roll(item))),
      "probability",
    );
    await this.#render();
    this.#keepOut(this.#budget.misfits(this.#candidates), "budget");
    this.#groups.close(this.#candidates);
    for (const item of this.#candidates.splice(0)) this.#active.push(Object.assign(item, { active: true }));
  }

  #keepOut(items: ReadonlySet<Item>, why: Why): void {
    for (const item of items) item.why = why;
    if (items.size > 0) this.#candidates = this.#candidates.filter((item) => !items.has(item));
  }

  #isDue({ settled, rule }: Item): boolean {
    if (settled) return false;
    if (this.#recursion) return !rule.excludeRecursion && rule.delayUntilRecursion <= this.#recursion.level;
    return !rule.delayUntilRecursion || this.#options.decisionsOnly === true;
  }

  /** Settles an entry or leaves it to a later round, unless its statement must be asked: then it says so. */
  #consider(item: Item): boolean {
    const { decisionMode, group } = item.rule;
    const match = this.#match(item);
    if (!match && (decisionMode !== "trigger" || item.decision)) return false;
    item.why = match ?? "trigger";
    // SillyTavern rolls only for the winner of a group.
    if (!(this.#isSillyTavern && group) && !this.#roll(item)) this.#settle(item, "probability");
    else if (match && decisionMode !== "require") this.#settle(item, match, true);
    return !item.settled;
  }

  #match(item: Item): Why | undefined {
    if (item.rule.constant) return "constant";
    const key = this.#options.decisionsOnly ? undefined : this.#keys.match(item, this.#textsFor(item));
    if (key === undefined) return item.matchedByHost ? "host" : undefined;
    item.key = key;
    return this.#recursion ? "recursion" : "key";
  }

  #textsFor({ rule }: Item): Texts {
    const content = this.#recursion?.content;
    if (content && !this.#isSillyTavern) return [content];
    const texts = [this.#keys.chat(rule.scanDepth ?? this.#options.scanDepth ?? undefined)];
    for (const name of rule.additionalMatchingSources) texts.push(this.#keys.field(name));
    if (content) texts.push(content);
    return texts;
  }

  #roll(item: Item): boolean {
    const { probability } = item.rule;
    item.lucky ??=
      this.#options.decisionsOnly ||
      probability >= 100 ||
      (probability > 0 && this.#random() * 100 < probability);
    return item.lucky;
  }

  async #decide(item: Item): Promise<void> {
    const {
      decisionStatement: statement,
      decisionMode,
      decisionMediaWithin: within,
      decisionPictures,
    } = item.rule;
    const media = within ? { within, pictures: decisionPictures } : undefined;
    const key = `${within} ${statement}`;
    const asking =
      this.#decisions.get(key) ??
      this.#turn.check(statement, sourceOf(item), { media, dialect: this.#options.dialect ?? undefined });
    this.#decisions.set(key, asking);
    item.decision = await asking.catch((error: Error) => noteProblem(item, error));
    if (item.decision?.yes) return this.#settle(item, item.why, true);
    const { probability, status } = item.decision ?? {};
    item.why = probability !== undefined || status === "held" ? "no" : "unanswered";
    // A key in another entry's content may still activate a Trigger entry.
    item.settled = decisionMode === "require";
  }

  /** Gives the round's candidates their text. */
  async #render(): Promise<void> {
    const fresh = this.#candidates.filter(({ text }) => text === undefined).sort(byOrder);
    for (const item of fresh) item.text = item.rule.content.trim();
    const rendering = fresh
      .filter(({ rule }) => hasMarkup(rule.content))
      .map(async (item) => {
        const text = this.#turn.render(item.rule.content, sourceOf(item), this.#options.dialect ?? undefined);
        item.text = (await text.catch((error: Error) => noteProblem(item, error))) ?? "";
      });
    await Promise.all(rendering);
  }

  #settle(item: Item, why: Why, isCandidate = false): void {
    item.settled = true;
    item.why = why;
    if (isCandidate) this.#candidates.push(item);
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
