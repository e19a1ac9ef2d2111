import { ProviderError } from "../policy/provider-error";
import type { DecisionProvider } from "../provider/contract";
import type { Question } from "../questions/question";
import type { State } from "../window/state";

/** Cuts a call's questions into one list for each request, in order. */
export function splitQuestions(
  provider: DecisionProvider,
  questions: readonly Question[],
  state: State,
): (readonly Question[])[] {
  const size = Math.max(1, provider.settings().batchSize);
  const batches: (readonly Question[])[] = [];
  for (let start = 0; start < questions.length; start += size) {
    const batch = questions.slice(start, start + size);
    batches.push(...(provider.split?.(batch, state) ?? [batch]));
  }
  if (batches.flat().length === questions.length) return batches;
  throw new ProviderError("invalid_response", "The provider's split() must keep every question, once.");
}
