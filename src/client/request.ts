import { ProviderError } from "../policy/provider-error";
import { retryDelay } from "../policy/retry";
import { Scope } from "../policy/scope";
import { toAnswer } from "../policy/to-answer";
import type { DecisionProvider, ProviderRequest, ProviderResult, Usage } from "../provider/contract";
import { type Answer, unanswered } from "../questions/answer";
import { type Question, statementCount } from "../questions/question";
import { isFailure } from "../questions/reason";
import { isObject } from "../validation/is-object";
import type { Fitted } from "../window/fit";
import { fitWindow } from "./before-request";
import type { Reporter } from "./events";

export interface RequestOptions {
  readonly questions: readonly Question[];
  readonly window: Fitted;
  readonly threshold?: number;
  /** Set for `client.test()`, which waits this long whatever the time limit. */
  readonly testWaitMs?: number;
  /** The call that the request is part of. */
  readonly callScope: Scope;
}

export interface RequestResult {
  readonly answers: Answer[];
  /** What ended the request early, if anything did. */
  readonly failure: ProviderError | undefined;
  readonly timeMs: number;
  /** The time that the provider added for itself. */
  readonly extraMs: number;
}

/** One request to a provider: its time limit, its retries, and the answers that come of it. */
export class RetryingRequest {
  readonly #provider: DecisionProvider;
  readonly #reporter: Reporter;
  readonly #options: RequestOptions;
  readonly #scope: Scope;
  readonly #results = new Map<number, ProviderResult>();
  readonly #usage: { -readonly [Key in keyof Usage]: number } = {};
  #window: Fitted;
  #extraMs = 0;

  constructor(provider: DecisionProvider, reporter: Reporter, options: RequestOptions) {
    this.#provider = provider;
    this.#reporter = reporter;
    this.#options = options;
    this.#window = options.window;
    this.#scope = new Scope(options.callScope.signal);
  }

  async send(): Promise<RequestResult> {
    const { questions, testWaitMs } = this.#options;
    const statements = questions.reduce((count, question) => count + statementCount(question), 0);
    const limitMs = testWaitMs ?? this.#provider.settings().timeLimitMs * statements;
    const startedAt = performance.now();
    this.#scope.limit(limitMs, {
      reason: "timeout",
      message: `No answer within ${limitMs} ms. Warm the model up with ready(), raise the provider's timeLimitMs, or use a faster model.`,
    });
    const failure = await this.#sendWithRetries();
    this.#scope.release();
    const timeMs = performance.now() - startedAt;
    this.#reporter.emit("request", {
      provider: this.#provider.id,
      questions: questions.length,
      timeMs,
      stateTokens: this.#window.tokens,
      usage: { ...this.#usage },
      ...(failure && { failure: { reason: failure.reason, message: failure.message } }),
    });
    return { answers: this.#answers(failure, timeMs), failure, timeMs, extraMs: this.#extraMs };
  }

  async #sendWithRetries(): Promise<ProviderError | undefined> {
    const scope = this.#scope;
    let last: ProviderError | undefined;
    for (let retries = 0, delay: number | undefined = 0; delay !== undefined; retries++) {
      try {
        if (delay > 0) await scope.sleep(delay);
        if (last?.tokenBudget !== undefined)
          this.#window = await fitWindow(this.#provider, this.#window.state, scope, last.tokenBudget);
        await this.#attempt();
        return undefined;
      } catch (error) {
        // A retry that runs out of time says less than the failure that caused it.
        if (scope.failure)
          return scope.failure.reason === "timeout" ? (last ?? scope.failure) : scope.failure;
        last = this.#reporter.toSafeError(this.#provider.id, error);
        delay = retryDelay(last, retries, Math.min(scope.remainingMs, this.#options.callScope.remainingMs));
      }
    }
    return last;
  }

  async #attempt(): Promise<void> {
    const [provider, reporter] = [this.#provider, this.#reporter];
    const open = [...this.#options.questions.entries()].filter(([index]) => !this.#results.has(index));
    if (open.length === 0) return;
    const questions = open.map(([, question]) => question);
    const { state, tokens } = this.#window;
    const request: ProviderRequest = {
      ...reporter.contextFor(provider.id, this.#scope.signal),
      state,
      stateTokens: tokens,
      questions,
      isTest: this.#options.testWaitMs !== undefined,
      settle: (index, result) => {
        const place = open[index]?.[0];
        if (place !== undefined && isObject(result) && !this.#results.has(place))
          this.#results.set(place, result);
      },
      extendTimeLimit: (ms) => {
        this.#extraMs += ms;
        this.#scope.extend(ms);
      },
      addUsage: (usage) => this.#addUsage(usage),
      debug: (reply) => reporter.debug({ type: "reply", provider: provider.id, reply }),
    };
    reporter.debug({ type: "request", provider: provider.id, state, questions });
    const results = await this.#scope.run(() => provider.answer(request));
    if (!Array.isArray(results))
      throw new ProviderError("invalid_response", "The provider's answer() must return an array.");
    for (const [index, result] of results.entries()) request.settle(index, result);
  }

  #addUsage(usage: Usage): void {
    for (const key of ["inputTokens", "cachedTokens", "outputTokens", "costUsd"] as const) {
      const amount = usage[key];
      if (typeof amount === "number") this.#usage[key] = (this.#usage[key] ?? 0) + amount;
    }
  }

  #answers(failure: ProviderError | undefined, timeMs: number): Answer[] {
    const provider = this.#provider;
    const { questions, threshold } = this.#options;
    const settings = provider.settings();
    const { inputTokens, cachedTokens = 0 } = this.#usage;
    const rules = {
      provider: provider.id,
      threshold: threshold ?? settings.threshold,
      profile: settings.profile,
      timeMs,
      tokens:
        inputTokens === undefined ? undefined : Math.round((inputTokens - cachedTokens) / questions.length),
    };
    return questions.map((question, index) => {
      const result = this.#results.get(index) ?? failure;
      return result && isFailure(result)
        ? unanswered(question, result, provider.id)
        : toAnswer(question, result, rules);
    });
  }
}
