import type { ProviderSettings } from "../provider/contract";
import type { Answer } from "../questions/answer";
import type { ProviderChain } from "./chain";
import type { Availability, Call, Dispatcher, DraftCall } from "./dispatcher";
import type { TestReport } from "./self-test";

function isSettled(answer: Answer | undefined, margin: number): boolean {
  if (answer?.status !== "answered") return false;
  if ("probability" in answer) return Math.abs(answer.probability - answer.threshold) >= margin;
  const [best = 1, second = 0] = Object.values<number>(answer.probabilities).sort((a, b) => b - a);
  return best - second >= 2 * margin;
}

/** A close call is still better than no answer. */
function better(earlier: Answer | undefined, later: Answer): Answer {
  return later.status === "unanswered" && earlier?.status === "answered"
    ? { ...earlier, provisional: true }
    : later;
}

function firstAvailable(all: Availability[]): Availability {
  return all.find(({ available }) => available) ?? (all[0] as Availability);
}

export class ChainDispatcher implements Dispatcher {
  readonly id: string;
  readonly model = undefined;
  readonly fingerprint: string;
  readonly routesByThreshold: boolean;
  readonly #margin: number;
  #retired = false;
  readonly #dispatchers: readonly Dispatcher[];

  constructor({ id, margin }: ProviderChain, dispatchers: readonly Dispatcher[]) {
    this.id = id;
    this.fingerprint = JSON.stringify([margin, ...dispatchers.map(({ fingerprint }) => fingerprint)]);
    this.#margin = margin;
    this.#dispatchers = dispatchers;
    this.routesByThreshold = margin > 0 || dispatchers.some((one) => one.routesByThreshold);
  }

  get isRetired(): boolean {
    return this.#retired || this.#dispatchers.some(({ isRetired }) => isRetired);
  }

  retire(): void {
    this.#retired = true;
  }

  /** The first provider's, as it gets every question; but one billed or distant provider makes the whole chain so. */
  settings(): ProviderSettings {
    const all = this.#dispatchers.map((dispatcher) => dispatcher.settings());
    return {
      ...(all[0] as ProviderSettings),
      billed: all.some(({ billed }) => billed),
      local: all.every(({ local }) => local),
    };
  }

  async ask(call: Call): Promise<Answer[]> {
    // The host's deadline covers the whole chain. A provider's default one starts when its turn comes.
    const startedAt = call.deadlineMs === undefined ? undefined : (call.startedAt ?? performance.now());
    const answers: Answer[] = [];
    for (const dispatcher of this.#dispatchers) {
      const open = [...call.questions.entries()].filter(
        ([index]) => !isSettled(answers[index], this.#margin),
      );
      const results = await dispatcher.ask({
        ...call,
        ...(this.#retired && { signal: AbortSignal.abort() }),
        startedAt,
        hasFallback: call.hasFallback || dispatcher !== this.#dispatchers.at(-1),
        questions: open.map(([, question]) => question),
      });
      for (const [position, [index]] of open.entries()) {
        answers[index] = better(answers[index], results[position] as Answer);
      }
    }
    return answers;
  }

  async ready(signal?: AbortSignal): Promise<Availability> {
    return firstAvailable(await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.ready(signal))));
  }

  async check(): Promise<Availability> {
    return firstAvailable(await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.check())));
  }

  /** Tests every provider, and reports the first that fails, since the others would hide it in use. */
  async test(signal?: AbortSignal): Promise<TestReport> {
    const reports = await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.test(signal)));
    return reports.find(({ ok }) => !ok) ?? (reports[0] as TestReport);
  }

  async prepare(draft: DraftCall): Promise<void> {
    await Promise.all(this.#dispatchers.map((dispatcher) => dispatcher.prepare(draft)));
  }
}
