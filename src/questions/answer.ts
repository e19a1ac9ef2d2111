import type { ChoiceQuestion, MultiChoiceQuestion, Question, QuestionInput, ScoreQuestion } from "./question";
import type { Failure } from "./reason";

/**
 * What an answer's numbers are: `calibrated` by a profile, the model's `raw` probabilities, or a `binary`
 * 0 or 1 from a model that gave only a word.
 */
export type Basis = "calibrated" | "raw" | "binary";

/** What every answered question carries. */
export interface Answered {
  readonly status: "answered";
  readonly basis: Basis;
  /** The id of the provider that answered. */
  readonly provider: string;
  /** The model that answered, as its server names it. An alias such as `jev-latest` shows what it stands for. */
  readonly model?: string;
  /** Set if the window did not fit, so that the model read only its end. */
  readonly truncated?: true;
  /** Set on a chain's close call that the next provider did not answer. It is not cached. */
  readonly provisional?: true;
  /** How long the request that carried the question took, without queueing and loading. */
  readonly timeMs: number;
  /** The question's share of the tokens that its request read anew, where the provider reports them. */
  readonly tokens?: number;
  readonly reason?: undefined;
  readonly message?: undefined;
}

export interface AnsweredYesNo extends Answered {
  readonly yes: boolean;
  readonly probability: number;
  /** The probability before calibration. */
  readonly rawProbability: number;
  readonly threshold: number;
}

export interface AnsweredChoice<Outcome extends string = string, Fallback extends string = never>
  extends Answered {
  readonly choice: Outcome | Fallback;
  /** Set if the likeliest option was below `minProbability`, and so is not the choice. */
  readonly unsure?: true;
  readonly probabilities: Readonly<Record<Outcome, number>>;
  /** The probabilities before calibration. */
  readonly rawProbabilities: Readonly<Record<Outcome, number>>;
}

export interface AnsweredMultiChoice<Name extends string = string> extends Answered {
  /** Each option that passed, likeliest first. */
  readonly choices: Name[];
  /** Each on its own, so they need not sum to 1. */
  readonly probabilities: Readonly<Record<Name, number>>;
  readonly rawProbabilities: Readonly<Record<Name, number>>;
  readonly threshold: number;
}

export interface AnsweredScore<Level extends string = string> extends Answered {
  /** The expected level, from 0 to the number of levels less one. */
  readonly score: number;
  /** The likeliest level. */
  readonly level: Level;
  readonly probabilities: Readonly<Record<Level, number>>;
}

export interface Unanswered<Fallback extends string = never> extends Failure {
  readonly status: "unanswered";
  /** The question's `fallback`. */
  readonly yes: boolean;
  /** The id of the provider that was asked, if there was one. */
  readonly provider?: string;
  readonly model?: undefined;
  readonly truncated?: undefined;
  readonly provisional?: undefined;
  readonly basis?: undefined;
  readonly probability?: undefined;
  readonly threshold?: undefined;
  /** A choice's `fallback`. */
  readonly choice?: Fallback | undefined;
  readonly score?: undefined;
  readonly level?: undefined;
  readonly probabilities?: undefined;
}

export type YesNoAnswer = AnsweredYesNo | Unanswered;
export type ChoiceAnswer<Outcome extends string = string, Fallback extends string = never> =
  AnsweredChoice<Outcome, Fallback> | Unanswered<Fallback>;
/** It is unanswered if any option is. `choices` then has those that did pass, and the `fallback` for the rest. */
export type MultiChoiceAnswer<Name extends string = string> =
  AnsweredMultiChoice<Name> | (Unanswered & { readonly choices: Name[] });
export type ScoreAnswer<Level extends string = string> = AnsweredScore<Level> | Unanswered;
export type Answer = YesNoAnswer | ChoiceAnswer<string, string> | ScoreAnswer;

/** The type of answer that a question gets. */
export type AnswerTo<Q extends QuestionInput> =
  Q extends ChoiceQuestion<infer Outcome, infer Fallback>
    ? ChoiceAnswer<Outcome, Fallback>
    : Q extends MultiChoiceQuestion<infer Name>
      ? MultiChoiceAnswer<Name>
      : Q extends ScoreQuestion<infer Level>
        ? ScoreAnswer<Level>
        : YesNoAnswer;

/** Questions by name, as `decide()` takes them. */
export type Questions = Readonly<Record<string, QuestionInput>>;
export type AnswersTo<Qs extends Questions> = { -readonly [Key in keyof Qs]: AnswerTo<Qs[Key]> };

export function unanswered(
  question: Question,
  { reason, message }: Failure,
  provider?: string,
): Unanswered<string> {
  const yes = question.kind === "yesNo" && question.fallback === true;
  const choice = question.kind === "choice" ? question.fallback : undefined;
  return {
    status: "unanswered",
    yes,
    ...(choice !== undefined && { choice }),
    reason,
    message,
    ...(provider !== undefined && { provider }),
  };
}

export function isAnsweredYesNo(answer: Answer): answer is AnsweredYesNo {
  return answer.status === "answered" && "probability" in answer;
}

/** The same answer, judged against another threshold. */
export function withThreshold<A extends Answer>(answer: A, threshold: number | undefined): A {
  if (threshold === undefined || !isAnsweredYesNo(answer)) return answer;
  return { ...answer, threshold, yes: answer.probability >= threshold };
}
