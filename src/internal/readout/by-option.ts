import { softmax } from "../../policy/odds";
import type { Reading } from "../../policy/to-answer";
import {
  byName,
  type ChoiceOption,
  type ChoiceQuestion,
  NONE_OF_THESE,
  outcomesOf,
  type ScoreQuestion,
} from "../../questions/question";
import { optionStatement } from "./prompts";

/** Asks a choice or a score as one statement for each option, against even odds for "none of these". */
export async function readByOption(
  question: ChoiceQuestion | ScoreQuestion,
  logOddsOf: (statement: string) => Promise<number>,
): Promise<Reading> {
  const odds: number[] = [];
  for (const statement of optionStatements(question)) odds.push(await logOddsOf(statement));
  return readingOfOptions(question, odds);
}

/** A statement for each option but "none of these". */
export function optionStatements(question: ChoiceQuestion | ScoreQuestion): string[] {
  return optionsOf(question)
    .filter(({ name }) => name !== NONE_OF_THESE)
    .map((option) => optionStatement(question.text, option));
}

/** The probabilities that follow from the log-odds of `optionStatements(question)`. */
export function readingOfOptions(
  question: ChoiceQuestion | ScoreQuestion,
  logOdds: readonly number[],
): Reading {
  const options = optionsOf(question);
  let next = 0;
  const each = options.map(({ name }) => (name === NONE_OF_THESE ? 0 : (logOdds[next++] as number)));
  return { probabilities: byName(outcomesOf(question), softmax(each)) };
}

export function optionsOf(question: ChoiceQuestion | ScoreQuestion): readonly ChoiceOption[] {
  return question.kind === "choice" ? question.options : question.levels.map((name) => ({ name }));
}
