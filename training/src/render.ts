import { NONE_OF_THESE } from "yeanay";
import { readByOption } from "yeanay/provider";
import { claimPrompt } from "../../providers/builtin/src/readout/claim-readout";
import type { ClaimStyle } from "../../providers/builtin/src/readout/claim-styles";
import { outcomesOf } from "../../src/questions/question";
import type { Example } from "./examples";

/** A question for the trainer, which has no prompt of its own. */
export interface Rendered {
  /** One for a statement, or one for each option. */
  readonly prompts: readonly string[];
  /** Whether "no" or "none of these" stands after the prompts. */
  readonly allowsNone: boolean;
  readonly answer: number;
}

export async function render({ state, question, expected }: Example, style: ClaimStyle): Promise<Rendered> {
  const promptOf = (statement: string): string =>
    claimPrompt(state, statement, style)
      .map(({ text }) => text)
      .join("");
  if (question.kind === "yesNo")
    return { prompts: [promptOf(question.text)], allowsNone: true, answer: expected ? 0 : 1 };
  const prompts: string[] = [];
  await readByOption(question, async (statement) => prompts.push(promptOf(statement)));
  const outcomes = outcomesOf(question);
  return {
    prompts,
    allowsNone: outcomes.includes(NONE_OF_THESE),
    answer: outcomes.indexOf(String(expected)),
  };
}
