import pLimit, { type LimitFunction } from "p-limit";
import { FAILURES_TO_OPEN, isTransportFailure } from "../policy/circuit-breaker";
import type { Scope } from "../policy/scope";
import type { DecisionProvider } from "../provider/contract";
import { type Answer, unanswered } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { Fitted } from "../window/fit";
import { Exchange, type ExchangeResult } from "./exchange";
import type { ProviderLink } from "./provider-link";
import type { Call } from "./route";

const MAX_QUEUED_REQUESTS = 10_000;

const QUEUE_FULL: Failure = {
  reason: "over_budget",
  message: `${MAX_QUEUED_REQUESTS} requests are already waiting for this provider. Ask less, or raise its concurrency.`,
};
const DEFERRED: Failure = {
  reason: "deferred",
  message:
    "The model thinks before it answers, so it is asked only after the reply. Set thinkBeforeReply to wait for it.",
};

/** One call on its way through a provider's queue: fitted, cut into requests, and gathered again. */
export class LaneCall {
  readonly #link: ProviderLink;
  readonly #call: Call;
  readonly #scope: Scope;
  readonly #inFlight = new Set<Promise<unknown>>();
  #reached = false;
  readonly #transportFailures: Failure[] = [];

  constructor(link: ProviderLink, call: Call, scope: Scope) {
    this.#link = link;
    this.#call = call;
    this.#scope = scope;
  }

  /** What the call showed of the provider's health, for the circuit breaker. */
  get outcome(): Failure | "reached" | undefined {
    return this.#reached ? "reached" : this.#transportFailures.at(-1);
  }

  async run(queue: LimitFunction): Promise<Answer[]> {
    const { provider } = this.#link;
    if (this.#deferred()) return this.refuse(DEFERRED);
    if (queue.pendingCount >= MAX_QUEUED_REQUESTS) return this.refuse(QUEUE_FULL);
    let window: Fitted;
    let batches: (readonly Question[])[];
    try {
      await this.#link.start(this.#scope);
      window = await this.#link.fit(this.#call.state, provider.settings().tokenBudget, this.#scope);
      batches = toBatches(provider, this.#call.questions, window);
    } catch (error) {
      return this.refuse(this.#failedToStart(error));
    }
    queue.concurrency = provider.settings().concurrency;
    const answers: (Answer[] | undefined)[] = [];
    const share = batches.length > 1 ? provider.concurrencyFor?.(window.tokens) : undefined;
    const enqueue = share ? withinShare(queue, share) : queue;
    const queued = batches.map((questions, index) =>
      enqueue(async () => {
        if (this.#scope.failure) return;
        const sent = this.#send(questions, window).then((result) => {
          answers[index] = result;
        });
        this.#inFlight.add(sent);
        await sent;
        // A first reply may have told the provider how many slots its server has.
        if (batches.length > 1) queue.concurrency = provider.settings().concurrency;
      }),
    );
    // A stopped call does not wait for its place in the queue, only for its requests to hand in what arrived.
    await this.#scope.run(() => Promise.all(queued)).catch(() => Promise.allSettled(this.#inFlight));
    return batches.flatMap(
      (questions, index) => answers[index] ?? this.refuse(this.#link.failure(this.#scope.failure), questions),
    );
  }

  refuse(failure: Failure, questions: readonly Question[] = this.#call.questions): Answer[] {
    return this.#announce(
      questions,
      questions.map((question) => unanswered(question, failure, this.#link.provider.id)),
    );
  }

  async #send(questions: readonly Question[], window: Fitted): Promise<Answer[]> {
    const refusal = this.#deferred() ? DEFERRED : this.#givenUp();
    if (refusal) return this.refuse(refusal, questions);
    try {
      // Again, in case the model crashed since the call began.
      await this.#link.start(this.#scope);
    } catch (error) {
      return this.refuse(this.#failedToStart(error), questions);
    }
    const result = await new Exchange(this.#link, {
      questions,
      window,
      threshold: this.#call.threshold,
      call: this.#scope,
    }).run();
    this.#note(result);
    return this.#announce(questions, result.answers);
  }

  #note({ answers, failure, timeMs, extraMs }: ExchangeResult): void {
    const stoppedByHost = failure !== undefined && failure === this.#scope.failure;
    if (answers.some(({ status }) => status === "answered") || !failure) this.#reached = true;
    else if (isTransportFailure(failure)) {
      // A deadline shorter than the time limit says nothing about the server.
      if (!stoppedByHost || timeMs >= this.#link.provider.settings().timeLimitMs + extraMs)
        this.#transportFailures.push(failure);
    } else if (!stoppedByHost) this.#reached = true;
  }

  #failedToStart(error: unknown): Failure {
    const failure = this.#link.failure(error);
    if (!this.#scope.failure && isTransportFailure(failure)) this.#transportFailures.push(failure);
    return failure;
  }

  /** Set once the rest should not be sent: a dead server, asked one at a time, would cost the limit for each. */
  #givenUp(): Failure | undefined {
    return this.#reached || this.#transportFailures.length < FAILURES_TO_OPEN
      ? undefined
      : this.#transportFailures.at(-1);
  }

  #deferred(): boolean {
    const { thinks, thinkBeforeReply } = this.#link.provider.settings();
    return this.#call.phase === "beforeReply" && thinks && !thinkBeforeReply;
  }

  #announce(questions: readonly Question[], answers: Answer[]): Answer[] {
    const { reporter, provider } = this.#link;
    for (const [index, answer] of answers.entries()) {
      reporter.emit("answer", { answer });
      reporter.debug({
        type: "answer",
        provider: provider.id,
        question: questions[index] as Question,
        answer,
      });
    }
    return answers;
  }
}

/** Keeps a call's further requests out of the queue, so that its free places go to other calls. */
function withinShare(queue: LimitFunction, share: number): (task: () => Promise<void>) => Promise<void> {
  const own = pLimit(share);
  return (task) => own(() => queue(task));
}

function toBatches(
  provider: DecisionProvider,
  questions: readonly Question[],
  { state }: Fitted,
): (readonly Question[])[] {
  const size = Math.max(1, provider.settings().batchSize);
  const batches: (readonly Question[])[] = [];
  for (let start = 0; start < questions.length; start += size) {
    const batch = questions.slice(start, start + size);
    batches.push(...(provider.split?.(batch, state) ?? [batch]));
  }
  return batches;
}
