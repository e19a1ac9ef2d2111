import type { DecisionValue } from "../../template/environment";
import type { Use } from "../../template/plan";
import type { StatementKind } from "../../template/syntax";
import {
  afterCheck,
  afterLatchCheck,
  decisionValue,
  ends,
  type Hold,
  holdOf,
  type Timer,
} from "../snapshot/timers";
import { type Origin, Statement } from "./statement";

interface TableOptions {
  readonly maxStatements: number;
  readonly turn: number;
  /** As they were before the turn. */
  readonly timers: ReadonlyMap<string, Timer>;
  /** The table of the same turn before the reply. */
  readonly earlier: StatementTable | undefined;
}

/** A turn's statements: their slots in the budget, their timers and their values. It asks nothing itself. */
export class StatementTable {
  readonly #options: TableOptions;
  /** By kind and text. */
  readonly #statements = new Map<string, Statement>();
  readonly #queued = { prompt: new Set<Statement>(), lore: new Set<Statement>() };
  #spent = 0;

  constructor(options: TableOptions) {
    this.#options = options;
  }

  all(): Statement[] {
    return [...this.#statements.values()];
  }

  find(kind: StatementKind, text: string): Statement | undefined {
    return this.#statements.get(kind + text);
  }

  /** Notes the uses, and gives their distinct statements. Those get their slots at the next `awardSlots()`. */
  add(uses: readonly Use[], { source, tier }: Origin): Statement[] {
    const added = new Set<Statement>();
    for (const use of uses) {
      const statement = this.#entry(use, source);
      statement.add(use);
      added.add(statement);
      this.#queued[tier].add(statement);
    }
    return [...added];
  }

  /** Gives out slots, and returns the statements that were waiting for that, best first. */
  awardSlots(): Statement[] {
    const ranked = this.#ranked();
    for (const [statement, slot] of this.#award(ranked)) {
      statement.withinBudget = slot;
      this.#spent += Number(slot);
    }
    this.#queued.prompt.clear();
    this.#queued.lore.clear();
    return ranked;
  }

  /** Who would get a slot, and who would not, if they were given out now. */
  forecastSlots(): ReadonlyMap<Statement, boolean> {
    return this.#award(this.#ranked());
  }

  hold(statement: Statement): Hold | undefined {
    const { timers, turn } = this.#options;
    const timer = statement.used && timers.get(statement.timerKey);
    const hold = timer ? holdOf(timer, statement.kind, statement.modifiers, turn) : undefined;
    if (hold || !statement.lacksMedia) return hold;
    return { by: "media_within", value: statement.kind === "yesNo" ? "" : undefined };
  }

  /** What the model must answer for a statement to have its value: itself, its `until` or `while`, or nothing. */
  toAsk(statement: Statement): Statement | undefined {
    const hold = this.hold(statement);
    if (!hold) return statement.askable ? statement : undefined;
    const { source, place } = statement;
    return hold.latch && this.#entry({ kind: "yesNo", statement: hold.latch.statement, place }, source);
  }

  value(statement: Statement): DecisionValue {
    const hold = this.hold(statement);
    if (!hold) return decisionValue(statement.result?.answer);
    if (!hold.latch) return hold.value;
    return ends(hold.latch, this.toAsk(statement)?.result?.answer) ? "" : "true";
  }

  /** Writes what this turn's answers did to the timers. */
  advance(timers: Map<string, Timer>): void {
    const { turn } = this.#options;
    for (const statement of this.all()) {
      const hold = this.hold(statement);
      if (!statement.used || (hold && !hold.latch)) continue;
      const { timerKey, modifiers, result } = statement;
      const timer = timers.get(timerKey) ?? {};
      const next = hold
        ? afterLatchCheck(timer, modifiers, !this.value(statement), turn)
        : afterCheck(timer, modifiers, result?.answer, turn);
      if (next !== timer) timers.set(timerKey, next);
    }
  }

  #entry(use: Pick<Use, "kind" | "statement" | "place">, source: string): Statement {
    let statement = this.find(use.kind, use.statement);
    if (!statement) {
      statement = new Statement(use, source);
      const earlier = this.#options.earlier?.find(use.kind, use.statement);
      if (earlier) statement.inherit(earlier);
      this.#statements.set(use.kind + use.statement, statement);
    }
    return statement;
  }

  #ranked(): Statement[] {
    const rank = (queue: Set<Statement>): Statement[] => [...queue].sort((a, b) => b.priority - a.priority);
    return rank(this.#queued.prompt).concat(rank(this.#queued.lore));
  }

  #award(ranked: readonly Statement[]): Map<Statement, boolean> {
    const slots = new Map<Statement, boolean>();
    for (const statement of ranked) {
      const asked = this.toAsk(statement);
      if (asked && !asked.withinBudget && !slots.has(asked))
        slots.set(asked, this.#spent + slots.size < this.#options.maxStatements);
    }
    return slots;
  }
}
