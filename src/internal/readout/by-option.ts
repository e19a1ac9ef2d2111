import { softmax } from "../../policy/odds";
import type { Reading } from "../../policy/to-answer";
import {
  byName,
  type ChoiceQuestion,
  NONE_OF_THESE,
  optionsOf,
  outcomesOf,
  type ScoreQuestion,
} from "../../questions/question";
import { optionStatement } from "../../questions/wording";

const FEW_OPTIONS = 8;

/** Asks a choice or a score as one statement for each option. "None of these" wins if none is likely. */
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
  // Each further option is a further chance of a stray yes, so beyond a few they share the odds of those few.
  const none = Math.log(Math.max(1, logOdds.length / FEW_OPTIONS));
  const each = options.map(({ name }) => (name === NONE_OF_THESE ? none : (logOdds[next++] as number)));
  return { probabilities: byName(outcomesOf(question), softmax(each)) };
}
