import type { Answer } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { Use } from "../template/plan";
import type { Batcher, Target } from "./batcher";
import { Gatherer } from "./gatherer";
import type { Ledger } from "./ledger";
import { describeQuestion, describeResult, type StatementReport, type Verdict } from "./report";
import type { Origin, Statement } from "./statement";
import { hasTimers } from "./timers";

const OVER_BUDGET: Failure = {
  reason: "over_budget",
  message:
    "The turn's statement budget was spent. Raise maxStatements, or give this statement priority:high.",
};
const NO_OPTIONS = 'This choice is never compared with an option, so it is not asked. Add one: == "option".';

/** Decides when a turn's statements go to the model, and says what became of each. */
export class Asker {
  readonly #ledger: Ledger;
  readonly #batcher: Batcher;
  readonly #target: () => Target;
  readonly #threshold: number | undefined;
  readonly #gatherer = new Gatherer((send) => this.#flush(send));
  /** To go with the next batch. */
  readonly #due = new Set<Statement>();
  readonly #outsideBudget: StatementReport[] = [];

  constructor(ledger: Ledger, batcher: Batcher, target: () => Target, threshold: number | undefined) {
    this.#ledger = ledger;
    this.#batcher = batcher;
    this.#target = target;
    this.#threshold = threshold;
  }

  /** The statements take their slots at the end of this tick, and go with the next batch. */
  plan(uses: readonly Use[], origin: Origin): Statement[] {
    if (uses.length > 0) void this.#gatherer.join(false);
    return this.#ledger.add(uses, origin);
  }

  /** Sends the next batch, and waits for those of `statements` that are on their way. */
  async settle(statements: readonly Statement[]): Promise<void> {
    if (statements.length === 0) return;
    await this.#gatherer.join(true);
    await Promise.all(statements.map((statement) => this.#ledger.toAsk(statement)?.asking).filter(Boolean));
  }

  /** As `settle`, but nested statements too are asked now. */
  async demand(statements: readonly Statement[]): Promise<void> {
    do {
      for (const statement of statements) this.#due.add(statement);
      await this.settle(statements);
      // Again if a choice gained an option meanwhile.
    } while (statements.some((statement) => this.isOpen(statement)));
  }

  /** Whether a statement's value still hangs on the model. */
  isOpen(statement: Statement): boolean {
    const asked = this.#ledger.toAsk(statement);
    return asked !== undefined && asked.slot !== false && !asked.result;
  }

  /** Asks outside the budget and the timers. */
  askDirectly(target: Target, questions: readonly Question[], source: string): Promise<Answer[]> {
    if (questions.length > 0) void this.#gatherer.join(true);
    return Promise.all(
      questions.map(async (question) => {
        const row = { ...describeQuestion(question), source, phase: target.phase };
        const index = this.#outsideBudget.push({ ...row, ...describeResult(undefined) }) - 1;
        const result = await this.#batcher.request(target, question);
        this.#outsideBudget[index] = { ...row, ...describeResult(result) };
        return result.answer;
      }),
    );
  }

  /** Every statement so far, or just `some` with what is asked in their place. */
  report(some?: readonly Statement[]): StatementReport[] {
    const ledger = this.#ledger;
    const forecast = ledger.forecast();
    const listed = some ? new Set(some.flatMap((one) => [one, ledger.toAsk(one) ?? one])) : ledger.all();
    const rows = Array.from(listed, (statement) =>
      this.describe(statement, statement.slot || (forecast.get(statement) ?? statement.slot)),
    );
    return some ? rows : [...rows, ...this.#outsideBudget];
  }

  describe(statement: Statement, slot = statement.slot): StatementReport {
    const { source, place } = statement;
    const { phase } = this.#target();
    return {
      ...describeQuestion(statement.question()),
      source,
      place,
      phase,
      ...this.#verdict(statement, slot),
    };
  }

  #verdict(statement: Statement, slot: boolean | undefined): Verdict {
    const hold = this.#ledger.hold(statement);
    if (hold) {
      const value = this.#ledger.value(statement);
      const outcome = statement.kind === "yesNo" ? { yes: Boolean(value) } : { yes: false, choice: value };
      return { status: "held", heldBy: hold.by, ...outcome };
    }
    if (!statement.askable) return { status: "unanswered", yes: false, message: NO_OPTIONS };
    if (slot === false) return { status: "dropped", yes: false, ...OVER_BUDGET };
    const target = this.#target();
    const settings = target.route?.settings();
    const result = statement.result ?? this.#batcher.known(target, statement.question(this.#threshold));
    if (result) return describeResult(result);
    const deferred = target.phase === "beforeReply" && settings?.thinks && !settings.thinkBeforeReply;
    return { status: deferred ? "deferred" : "ready", yes: false };
  }

  #flush(send: boolean): void {
    const ranked = this.#ledger.allot();
    const lazy = ranked.length > 0 && this.#target().route?.settings().batchSize === 1;
    // Best first, so that a deadline cuts off the statements that matter least.
    for (const statement of ranked) {
      const demanded = this.#due.delete(statement);
      if (demanded || !lazy || statement.certain || hasTimers(statement.modifiers)) this.#due.add(statement);
    }
    if (!send) return;
    for (const statement of this.#due) this.#send(this.#ledger.toAsk(statement));
    this.#due.clear();
    this.#batcher.send();
  }

  #send(statement: Statement | undefined): void {
    if (!statement?.slot || statement.asking || statement.result) return;
    const requested = this.#batcher.request(this.#target(), statement.question(this.#threshold));
    if ("answer" in requested) {
      statement.result = requested;
      return;
    }
    const asking = requested.then((result) => {
      if (statement.asking === asking) statement.result = result;
    });
    statement.asking = asking;
  }
}
