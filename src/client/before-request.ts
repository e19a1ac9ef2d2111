// The steps before a request. They are off its clock, but not off the call's deadline.
import { ProviderError } from "../policy/provider-error";
import { Scope } from "../policy/scope";
import type { DecisionProvider } from "../provider/contract";
import { type Fitted, fitByCount, fitByEstimate } from "../window/fit";
import type { State } from "../window/state";
import type { Reporter } from "./events";

/** Longer than the slowest model takes to load. It only stops a provider that hangs. */
const START_LIMIT_MS = 200_000;

export async function startProvider(
  provider: DecisionProvider,
  reporter: Reporter,
  call: Scope,
): Promise<void> {
  if (provider.start)
    await withinStartLimit(call, (signal) => provider.start?.(reporter.contextFor(provider.id, signal)));
}

export async function fitWindow(
  provider: DecisionProvider,
  state: State,
  call: Scope,
  budget = provider.settings().tokenBudget,
): Promise<Fitted> {
  const count = provider.countTokens?.bind(provider);
  const fitted = count
    ? await withinStartLimit(call, () => fitByCount(state, budget, count))
    : fitByEstimate(state, budget);
  if (fitted) return fitted;
  throw new ProviderError(
    "too_large",
    `The state does not fit in ${budget} tokens. Send less, or raise the provider's tokenBudget.`,
  );
}

function withinStartLimit<T>(call: Scope, work: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
  const scope = new Scope(call.signal).limit(START_LIMIT_MS, {
    reason: "timeout",
    message: `The model was not ready within ${START_LIMIT_MS / 1000} s. Call ready() first, or use a smaller model.`,
  });
  return scope.run(() => work(scope.signal)).finally(() => scope.release());
}
