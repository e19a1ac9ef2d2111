/** The outcome of a choice when no option fits. */
export const NONE_OF_THESE = "none of these";
export type NoneOfThese = typeof NONE_OF_THESE;

export interface YesNoQuestion {
  readonly kind: "yesNo";
  /** The statement that is true or false. */
  readonly text: string;
  readonly threshold?: number;
  readonly fallback?: boolean;
  /** What counts as true and as false. A provider that has no place for them sends `fullStatement(question)`. */
  readonly criteria?: Criteria;
  /** Set on each statement that a `multiChoice()` is asked as. */
  readonly partOf?: { readonly subject: string; readonly option: string };
}

export interface Criteria {
  readonly true?: string;
  readonly false?: string;
}

export interface ChoiceOption<Name extends string = string> {
  readonly name: Name;
  readonly description?: string;
}

export interface ChoiceQuestion<Outcome extends string = string, Fallback extends string = string> {
  readonly kind: "choice";
  /** The subject, such as "Mira's mood". */
  readonly text: string;
  /** Everything that may be picked. "none of these" comes last, where it is allowed. */
  readonly options: readonly ChoiceOption<Outcome>[];
  readonly minProbability?: number;
  readonly fallback?: Fallback;
}

export interface ScoreQuestion<Level extends string = string> {
  readonly kind: "score";
  /** The subject, such as "The danger the party is in". */
  readonly text: string;
  /** Lowest first. */
  readonly levels: readonly Level[];
  /** In the order of `levels`. Empty for a level without one. */
  readonly descriptions?: readonly string[];
}

/** No provider sees this: it is asked as a statement for each option. */
export interface MultiChoiceQuestion<Name extends string = string> {
  readonly kind: "multiChoice";
  /** The subject, such as "Tools that the request needs". */
  readonly text: string;
  readonly options: readonly ChoiceOption<Name>[];
  readonly threshold?: number;
  readonly max?: number;
  readonly fallback?: readonly Name[];
}

export type Question = YesNoQuestion | ChoiceQuestion | ScoreQuestion;

/** A question, or a bare statement to be answered yes or no. */
export type QuestionInput = Question | MultiChoiceQuestion | string;

/** The names that a choice's or a score's probabilities are keyed by, in order. */
export function outcomesOf(question: ChoiceQuestion | ScoreQuestion): readonly string[] {
  return question.kind === "choice" ? question.options.map(({ name }) => name) : question.levels;
}

export function optionsOf(question: ChoiceQuestion | ScoreQuestion): readonly ChoiceOption[] {
  if (question.kind === "choice") return question.options;
  return question.levels.map((name, at) => ({ name, description: question.descriptions?.[at] }));
}

/** How many times a request gets the time limit for carrying these questions. */
export function statementCount(questions: readonly Question[]): number {
  return questions.reduce((count, one) => count + (one.kind === "yesNo" ? 1 : outcomesOf(one).length), 0);
}

export function byName(outcomes: readonly string[], values: readonly number[]): Record<string, number> {
  return Object.fromEntries(outcomes.map((name, index) => [name, values[index] ?? 0]));
}
