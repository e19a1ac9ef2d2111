import type { Phase } from "../policy/deferring";
import type { Answer } from "../questions/answer";
import { outcomesOf, type Question } from "../questions/question";
import type { Reason } from "../questions/reason";
import type { Place } from "../template/diagnostic";

/**
 * What became of a statement.
 *
 * - `ready`: it has a slot but was not asked, as in a preview, or because rendering never reached it.
 * - `evaluated`: the model answered. `cached`: an earlier answer was used.
 * - `held`: a timer decided; see `heldBy`.
 * - `deferred`: the model thinks, so it is asked only after the reply.
 * - `dropped`: the statement budget was spent.
 * - `unanswered`: it was asked in vain. `unavailable`: there was no model to ask. See `reason`.
 */
export type StatementStatus =
  "ready" | "evaluated" | "cached" | "held" | "deferred" | "dropped" | "unanswered" | "unavailable";

/** The modifier that decided a statement in place of the model. */
export type HeldBy = "sticky" | "cooldown" | "every" | "until" | "while" | "media_within";

/** One statement of a turn. Its text may quote the chat, if a macro put it there. */
export interface StatementReport {
  readonly kind: Question["kind"];
  /** The statement, or a choice's subject, with its macros filled in. */
  readonly statement: string;
  /** A choice's options, "none of these" last. */
  readonly options?: readonly string[];
  /** What first needed it: "prompt", or a feature's name for its item. */
  readonly source: string;
  /** Where it first stands in a template. */
  readonly place?: Place;
  readonly phase: Phase;
  readonly status: StatementStatus;
  /** Whether a yes/no statement counts as true. False without an answer. */
  readonly yes: boolean;
  /** The option that a choice counts as. */
  readonly choice?: string;
  readonly heldBy?: HeldBy;
  /** Of yes, or of the option that was picked. */
  readonly probability?: number;
  readonly threshold?: number;
  /** How long its request took. 0 for a cached answer. */
  readonly timeMs?: number;
  /** Its share of the tokens that its request read, where the provider reports them. */
  readonly tokens?: number;
  readonly reason?: Reason;
  /** What to do about a missing answer. */
  readonly message?: string;
  /** The whole answer, where there is one. */
  readonly answer?: Answer;
}

/** An answer, from the model or from the cache. */
export interface FoundAnswer {
  readonly answer: Answer;
  readonly cached?: boolean;
}

const STATUS_BY_REASON: Partial<Record<Reason, StatementStatus>> = {
  deferred: "deferred",
  no_provider: "unavailable",
  not_installed: "unavailable",
  circuit_open: "unavailable",
};

export function describeQuestion(
  question: Question,
): Pick<StatementReport, "kind" | "statement" | "options"> {
  const { kind, text: statement } = question;
  return { kind, statement, ...(question.kind !== "yesNo" && { options: outcomesOf(question) }) };
}

export type StatementResult = Omit<
  StatementReport,
  "kind" | "statement" | "options" | "source" | "place" | "phase"
>;

export function describeResult(result: FoundAnswer | undefined): StatementResult {
  if (!result) return { status: "ready", yes: false };
  const { answer, cached } = result;
  if (answer.status === "unanswered") {
    const { yes, reason, message } = answer;
    return { status: STATUS_BY_REASON[reason] ?? "unanswered", yes, reason, message, answer };
  }
  const { timeMs, tokens } = answer;
  const common = { status: cached ? "cached" : "evaluated", yes: false, timeMs, tokens, answer } as const;
  if ("yes" in answer)
    return { ...common, yes: answer.yes, probability: answer.probability, threshold: answer.threshold };
  if ("level" in answer) return common;
  return { ...common, choice: answer.choice, probability: answer.probabilities[answer.choice] };
}
