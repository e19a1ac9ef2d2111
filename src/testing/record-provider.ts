import { isChain, providerSchema } from "../client/chain";
import { ProviderError } from "../policy/provider-error";
import type { DecisionProvider, ProviderRequest, ProviderResult } from "../provider/contract";
import { isFailure } from "../questions/reason";
import { optionError } from "../validation/errors";
import { parseOptions } from "../validation/parse";
import type { State } from "../window/state";
import {
  answerKey,
  parseRecording,
  RECORDING_VERSION,
  type Recording,
  type StoredRecording,
  windowKey,
} from "./recording";

export interface RecordingProvider extends DecisionProvider {
  /** Every answer so far, for `replayProvider()`. It holds the statements, but no message and no key. */
  recording(): Recording;
}

/** The same provider, keeping its answers. A request that fails as a whole, as by a timeout, is not kept. */
export function recordProvider(provider: DecisionProvider): RecordingProvider {
  if (isChain(parseOptions(providerSchema, provider, "provider")))
    throw optionError("provider", "a chain cannot be recorded as a whole. Record each provider in it.");
  const answers = new Map<string, StoredRecording["answers"][number]>();
  const tokenCounts = new Map<string, number>();
  const smallerBudgets = new Map<string, number>();
  const count = provider.countTokens?.bind(provider);

  async function answer(request: ProviderRequest): Promise<readonly (ProviderResult | undefined)[]> {
    const window = windowKey(request.state);
    const keep = (index: number, result: ProviderResult | undefined): void => {
      const question = request.questions[index];
      if (!question || !result) return;
      const key = answerKey(window, question);
      const kept = isFailure(result) ? { reason: result.reason, message: result.message } : result;
      answers.set(key, { statement: question.text, key, result: kept });
    };
    const settle = (index: number, result: ProviderResult): void => {
      keep(index, result);
      request.settle(index, result);
    };
    try {
      const results = await provider.answer({ ...request, settle });
      for (const [index, result] of results.entries()) keep(index, result);
      return results;
    } catch (error) {
      if (error instanceof ProviderError && error.tokenBudget) smallerBudgets.set(window, error.tokenBudget);
      throw error;
    }
  }

  return {
    ...provider,
    // Or answers cached from the provider itself would never be asked, and so never be recorded.
    fingerprint: `recording ${provider.fingerprint}`,
    answer,
    ...(count && {
      async countTokens(state: State): Promise<number> {
        const tokens = await count(state);
        tokenCounts.set(windowKey(state), tokens);
        return tokens;
      },
    }),
    recording: () =>
      parseRecording({
        version: RECORDING_VERSION,
        provider: provider.id,
        model: provider.model,
        settings: provider.settings(),
        tokenCounts: Object.fromEntries(sorted(tokenCounts)),
        smallerBudgets: Object.fromEntries(sorted(smallerBudgets)),
        answers: sorted(answers).map(([, entry]) => entry),
      }),
  };
}

/** So that recording again gives a small diff, in whatever order the answers came. */
function sorted<T>(entries: Map<string, T>): [string, T][] {
  return [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
}
