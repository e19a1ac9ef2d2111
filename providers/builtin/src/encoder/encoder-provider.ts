import type { Question } from "yeanay";
import { readingOfOptions } from "yeanay/internal";
import type { ProviderDefinition, ProviderRequest, ProviderResult } from "yeanay/provider";
import type { Caller } from "../calls/caller";
import { asProviderError, KeptRunning } from "../calls/kept-running";
import { untimedJob } from "../calls/messages";
import { probabilityOfStatement } from "../claim";
import { tokenBudgetOf } from "../context-size";
import { loadedModel } from "../install/loaded-model";
import type { ModelLoader } from "../install/model-loader";
import { MAX_CLAIM_TOKENS } from "./architecture";
import type { EncoderCalls } from "./engine/calls";
import { claimsOf } from "./text/claims";
import { windowText } from "./text/window-text";

export type Encoder = Pick<Caller<EncoderCalls>, "alive" | "call" | "dispose">;

export interface EncoderLoader extends ModelLoader<Encoder> {
  runtime(): "native" | "wasm";
}

const TOO_LONG: ProviderResult = {
  reason: "too_large",
  message: `A statement, or a subject with one of its options, may have ${MAX_CLAIM_TOKENS} tokens. Shorten it, or put the long text in the state.`,
};

/** Asks yeanay-multi, wherever the loader runs it. */
export function encoderProvider(loader: EncoderLoader, contextSize: number): Omit<ProviderDefinition, "id"> {
  const running = new KeptRunning(async (context) => {
    await loader.check(context);
    return loader.load(context.signal);
  });

  async function answer(request: ProviderRequest): Promise<ProviderResult[]> {
    const { state, questions, signal } = request;
    const claims = questions.map(claimsOf);
    const input = { window: windowText(state), claims: claims.flat(), isAhead: false };
    const { logOdds, tokens, readTokens } = await running.loaded.call("judge", input, {
      signal,
      extendTimeLimit: request.extendTimeLimit,
    });
    request.addUsage({ inputTokens: tokens, cachedTokens: tokens - readTokens });
    request.debug(logOdds);
    const left = [...logOdds];
    return questions.map((question, at) => resultOf(question, left.splice(0, claims[at]?.length)));
  }

  return {
    ...loadedModel(loader, running, contextSize),
    settings: () => ({
      briefStatements: true,
      local: true,
      runtime: loader.runtime(),
      tokenBudget: tokenBudgetOf(contextSize),
      profile: loader.catalogued?.profile,
    }),
    countTokens: (state) => asProviderError(running.loaded.call("count", windowText(state))),
    answer: (request) => asProviderError(answer(request)),
    prepare: (state, context) =>
      asProviderError(running.loaded.call("prepare", windowText(state), untimedJob(context.signal))),
    async answerAhead(state, questions, context) {
      const input = { window: windowText(state), claims: questions.flatMap(claimsOf), isAhead: true };
      await asProviderError(running.loaded.call("judge", input, untimedJob(context.signal)));
    },
  };
}

function resultOf(question: Question, logOdds: readonly (number | null)[]): ProviderResult {
  if (!logOdds.every((odds) => odds !== null)) return TOO_LONG;
  return question.kind === "yesNo"
    ? { probability: probabilityOfStatement(logOdds) }
    : readingOfOptions(question, logOdds);
}
