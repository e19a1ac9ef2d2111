import { isDeferred } from "../../policy/deferring";
import type { Answer } from "../../questions/answer";
import type { Question } from "../../questions/question";
import type { Failure } from "../../questions/reason";
import type { Use } from "../../template/plan";
import { describeQuestion, describeResult, type StatementReport, type StatementResult } from "../report";
import { hasTimers } from "../snapshot/timers";
import type { BatchSender, BatchTarget } from "./batch-sender";
import { OncePerTick } from "./once-per-tick";
import type { Origin, Statement } from "./statement";
import type { StatementTable } from "./statement-table";

const OVER_BUDGET: Failure = {
  reason: "over_budget",
  message:
    "The turn's statement budget was spent. Raise maxStatements, or give this statement priority:high.",
};
const NO_OPTIONS = 'This choice is never compared with an option, so it is not asked. Add one: == "option".';

/** Decides when a turn's statements go to the model, and says what became of each. */
export class StatementQueue {
  readonly #table: StatementTable;
  readonly #sender: BatchSender;
  readonly #target: () => BatchTarget;
  readonly #threshold: number | undefined;
  readonly #oncePerTick = new OncePerTick((send) => this.#flush(send));
  /** To go with the next batch. */
  readonly #due = new Set<Statement>();
  readonly #outsideBudget: StatementReport[] = [];

  constructor(
    table: StatementTable,
    sender: BatchSender,
    target: () => BatchTarget,
    threshold: number | undefined,
  ) {
    this.#table = table;
    this.#sender = sender;
    this.#target = target;
    this.#threshold = threshold;
  }

  /** The statements take their slots at the end of this tick, and go with the next batch. */
  plan(uses: readonly Use[], origin: Origin): Statement[] {
    if (uses.length > 0) void this.#oncePerTick.join(false);
    return this.#table.add(uses, origin);
  }

  /** Sends the next batch, and waits for those of `statements` that are on their way. */
  async sendAndWait(statements: readonly Statement[]): Promise<void> {
    if (statements.length === 0) return;
    await this.#oncePerTick.join(true);
    await Promise.all(statements.map((statement) => this.#table.toAsk(statement)?.asking).filter(Boolean));
  }

  /** As `sendAndWait`, but nested statements too are asked now. */
  async askNow(statements: readonly Statement[]): Promise<void> {
    do {
      for (const statement of statements) this.#due.add(statement);
      await this.sendAndWait(statements);
      // Again if a choice gained an option meanwhile.
    } while (statements.some((statement) => this.isOpen(statement)));
  }

  /** Whether a statement's value still hangs on the model. */
  isOpen(statement: Statement): boolean {
    const asked = this.#table.toAsk(statement);
    return asked !== undefined && asked.withinBudget !== false && !asked.result;
  }

  /** Asks outside the budget and the timers. */
  askOutsideBudget(target: BatchTarget, questions: readonly Question[], source: string): Promise<Answer[]> {
    if (questions.length > 0) void this.#oncePerTick.join(true);
    return Promise.all(
      questions.map(async (question) => {
        const row = { ...describeQuestion(question), source, phase: target.phase };
        const index = this.#outsideBudget.push({ ...row, ...describeResult(undefined) }) - 1;
        const result = await this.#sender.request(target, question);
        this.#outsideBudget[index] = { ...row, ...describeResult(result) };
        return result.answer;
      }),
    );
  }

  /** Every statement so far, or just `some` with what is asked in their place. */
  report(some?: readonly Statement[]): StatementReport[] {
    const table = this.#table;
    const forecast = table.forecastSlots();
    const listed = some ? new Set(some.flatMap((one) => [one, table.toAsk(one) ?? one])) : table.all();
    const rows = Array.from(listed, (statement) =>
      this.describe(statement, statement.withinBudget || (forecast.get(statement) ?? statement.withinBudget)),
    );
    return some ? rows : [...rows, ...this.#outsideBudget];
  }

  describe(statement: Statement, withinBudget = statement.withinBudget): StatementReport {
    const origin = { source: statement.source, place: statement.place, phase: this.#target().phase };
    return {
      ...describeQuestion(statement.question()),
      ...origin,
      ...this.#resultOf(statement, withinBudget),
    };
  }

  #resultOf(statement: Statement, withinBudget: boolean | undefined): StatementResult {
    const hold = this.#table.hold(statement);
    if (hold) {
      const value = this.#table.value(statement);
      const outcome = statement.kind === "yesNo" ? { yes: Boolean(value) } : { yes: false, choice: value };
      return { status: "held", heldBy: hold.by, ...outcome };
    }
    if (!statement.askable) return { status: "unanswered", yes: false, message: NO_OPTIONS };
    if (withinBudget === false) return { status: "dropped", yes: false, ...OVER_BUDGET };
    const target = this.#target();
    const result = statement.result ?? this.#sender.known(target, statement.question(this.#threshold));
    if (result) return describeResult(result);
    const deferred = target.dispatcher && isDeferred(target.phase, target.dispatcher.settings());
    return { status: deferred ? "deferred" : "ready", yes: false };
  }

  #flush(send: boolean): void {
    const ranked = this.#table.awardSlots();
    const lazy = this.#target().dispatcher?.settings().batchSize === 1;
    // Best first, so that a deadline cuts off the statements that matter least.
    for (const statement of ranked) {
      const demanded = this.#due.delete(statement);
      if (demanded || !lazy || statement.certain || hasTimers(statement.modifiers)) this.#due.add(statement);
      else if (statement.withinBudget)
        this.#sender.expect(this.#target(), statement.question(this.#threshold));
    }
    if (!send) return;
    for (const statement of this.#due) this.#send(this.#table.toAsk(statement));
    this.#due.clear();
    this.#sender.send();
  }

  #send(statement: Statement | undefined): void {
    if (!statement?.withinBudget || statement.asking || statement.result) return;
    const requested = this.#sender.request(this.#target(), statement.question(this.#threshold));
    const asking = requested.then((result) => {
      if (statement.asking === asking) statement.result = result;
    });
    statement.asking = asking;
  }
}
