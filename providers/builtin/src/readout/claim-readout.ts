import {
  factLines,
  oneLine,
  type ProviderRequest,
  type Reading,
  readByOption,
  type State,
  sigmoid,
  transcript,
} from "yeanay/provider";
import type { Engine, Piece } from "../engine/engine";
import { type ClaimStyle, claimLine } from "./claim-styles";
import { nextToken, type Readout } from "./readout";

const YES = " Yes";
const NO = " No";
/** The smallest probability that the engine's float32 can give. */
const TINY = 1e-38;

function opening(chat: string): Piece[] {
  return [{ text: "<|im_start|>", control: true }, { text: `user\n${chat}` }];
}

/** The prompt of our own models. Their training fixes it to the character. */
export function claimPrompt(state: State, statement: string, style: ClaimStyle): Piece[] {
  return [
    ...opening(transcript(state)),
    { text: "<|im_end|>", control: true },
    { text: `\n${factLines(state)}${claimLine(oneLine(statement), style)}` },
  ];
}

/** Asks a model of ours. Only the difference between its two words was trained, so nothing else is read. */
export function claimReadout(engine: Engine, style: ClaimStyle): Readout {
  const start = (state: State): Piece[] => opening(transcript(state).trimEnd());

  async function logOddsOf(statement: string, request: ProviderRequest): Promise<number> {
    const { state } = request;
    const { candidates } = await nextToken(
      engine,
      { prompt: claimPrompt(state, statement, style), shared: start(state), only: [YES, NO] },
      request,
    );
    const logOf = (word: string): number =>
      Math.log(candidates.find(({ token }) => token === word)?.probability || TINY);
    return logOf(YES) - logOf(NO);
  }

  async function answer(request: ProviderRequest): Promise<Reading[]> {
    const readings: Reading[] = [];
    for (const question of request.questions) {
      readings.push(
        question.kind === "yesNo"
          ? { probability: sigmoid(await logOddsOf(question.text, request)) }
          : await readByOption(question, (statement) => logOddsOf(statement, request)),
      );
    }
    return readings;
  }

  return { start, answer };
}
