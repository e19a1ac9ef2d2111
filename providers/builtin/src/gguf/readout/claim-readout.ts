import { factLines, oneLine, optionStatements, readingOfOptions, transcript } from "yeanay/internal";
import type { ProviderRequest, Reading, State } from "yeanay/provider";
import { claimsOfStatement, probabilityOfStatement } from "../../claim";
import type { Engine, Piece } from "../engine/engine";
import { nextToken, type Readout } from "./readout";

const YES = " Yes";
const NO = " No";
/** The smallest probability that the engine's float32 can give. */
const TINY = 1e-38;

function opening(chat: string): Piece[] {
  return [{ text: "<|im_start|>", control: true }, { text: `user\n${chat}` }];
}

/** The prompt of yeanay-360m. Its training fixes it to the character. */
export function claimPrompt(state: State, statement: string): Piece[] {
  // The space keeps our own mark a token of its own, whatever stands before it.
  const claim = `Claim: ${oneLine(statement).replace(/ ?[.?!。？！]{1,3}$/, "")}`;
  return [
    ...opening(transcript(state)),
    { text: "<|im_end|>", control: true },
    { text: `\n${factLines(state)}${claim} ?` },
  ];
}

/** Asks a model of ours. Only the difference between its two words was trained, so nothing else is read. */
export function claimReadout(engine: Engine): Readout {
  const start = (state: State): Piece[] => opening(transcript(state).trimEnd());

  async function logOddsOf(statement: string, request: ProviderRequest): Promise<number> {
    const { state } = request;
    const { candidates } = await nextToken(
      engine,
      { prompt: claimPrompt(state, statement), shared: start(state), only: [YES, NO] },
      request,
    );
    const logOf = (word: string): number =>
      Math.log(candidates.find(({ token }) => token === word)?.probability || TINY);
    return logOf(YES) - logOf(NO);
  }

  async function answer(request: ProviderRequest): Promise<Reading[]> {
    const readings: Reading[] = [];
    for (const question of request.questions) {
      const odds: number[] = [];
      const isStatement = question.kind === "yesNo";
      for (const claim of isStatement ? claimsOfStatement(question) : optionStatements(question))
        odds.push(await logOddsOf(claim, request));
      readings.push(
        isStatement ? { probability: probabilityOfStatement(odds) } : readingOfOptions(question, odds),
      );
    }
    return readings;
  }

  return { start, answer };
}
