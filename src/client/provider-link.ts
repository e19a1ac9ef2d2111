import { ProviderError, toProviderError } from "../policy/provider-error";
import { Scope } from "../policy/scope";
import type { DecisionProvider, ProviderContext, ProviderEvent } from "../provider/contract";
import { type Fitted, fitByCount, fitByEstimate } from "../window/fit";
import type { State } from "../window/state";
import type { Reporter } from "./events";

/** Longer than the slowest model takes to load. It only stops a provider that hangs. */
const START_LIMIT_MS = 200_000;

/** A provider as one client talks to it: the steps that come before a request, and where it reports to. */
export class ProviderLink {
  readonly provider: DecisionProvider;
  readonly reporter: Reporter;

  constructor(provider: DecisionProvider, reporter: Reporter) {
    this.provider = provider;
    this.reporter = reporter;
  }

  context(scope: Scope): ProviderContext {
    const provider = this.provider.id;
    const emit = ({ type, ...event }: ProviderEvent): void =>
      this.reporter.emit(type, { provider, ...event });
    return { signal: scope.signal, emit };
  }

  async start(parent: Scope): Promise<void> {
    if (this.provider.start)
      await this.#offTheClock(parent, (scope) => this.provider.start?.(this.context(scope)));
  }

  async fit(state: State, budget: number, parent: Scope): Promise<Fitted> {
    const count = this.provider.countTokens?.bind(this.provider);
    const fitted = count
      ? await this.#offTheClock(parent, () => fitByCount(state, budget, count))
      : fitByEstimate(state, budget);
    if (fitted) return fitted;
    throw new ProviderError(
      "too_large",
      `The state does not fit in ${budget} tokens. Send less, or raise the provider's tokenBudget.`,
    );
  }

  failure(error: unknown): ProviderError {
    if (!(error instanceof ProviderError))
      this.reporter.debug({ type: "error", provider: this.provider.id, error });
    return toProviderError(error);
  }

  async #offTheClock<T>(parent: Scope, work: (scope: Scope) => T | Promise<T>): Promise<T> {
    const scope = new Scope(parent.signal).limit(START_LIMIT_MS, {
      reason: "timeout",
      message: `The model was not ready within ${START_LIMIT_MS / 1000} s. Call ready() first, or use a smaller model.`,
    });
    try {
      return await scope.run(() => work(scope));
    } finally {
      scope.release();
    }
  }
}
