import pLimit, { type LimitFunction } from "p-limit";
import { FAILURES_TO_OPEN, isTransportFailure, type Pass } from "../policy/circuit-breaker";
import { ProviderError } from "../policy/provider-error";
import type { Scope } from "../policy/scope";
import type { DecisionProvider } from "../provider/contract";
import { type Answer, unanswered } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { Fitted } from "../window/fit";
import { Exchange, type ExchangeResult } from "./exchange";
import type { ProviderLink } from "./provider-link";
import type { Call } from "./route";

type Enqueue = (task: () => Promise<void>) => Promise<void>;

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

  async run(queue: LimitFunction, pass: Pass): Promise<Answer[]> {
    const { provider } = this.#link;
    if (this.#deferred()) return this.refuse(DEFERRED);
    let window: Fitted;
    let batches: (readonly Question[])[];
    let enqueue: Enqueue;
    try {
      await this.#link.start(this.#scope);
      window = await this.#link.fit(this.#call.state, provider.settings().tokenBudget, this.#scope);
      batches = toBatches(provider, this.#call.questions, window);
      const share = batches.length > 1 ? provider.concurrencyFor?.(window.tokens) : undefined;
      enqueue = share ? withinShare(queue, share) : queue;
      queue.concurrency = provider.settings().concurrency;
    } catch (error) {
      return this.refuse(this.#failedToStart(error, pass));
    }
    if (queue.pendingCount >= MAX_QUEUED_REQUESTS) return this.refuse(QUEUE_FULL);
    const answers: (Answer[] | undefined)[] = [];
    const queued = batches.map((questions, index) =>
      enqueue(async () => {
        if (this.#scope.failure) return;
        const sent = this.#send(questions, window, pass).then((result) => {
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

  async #send(questions: readonly Question[], window: Fitted, pass: Pass): Promise<Answer[]> {
    const refusal = this.#deferred() ? DEFERRED : (pass.refusal() ?? this.#givenUp());
    if (refusal) return this.refuse(refusal, questions);
    try {
      // Again, in case the model crashed since the call began.
      await this.#link.start(this.#scope);
    } catch (error) {
      return this.refuse(this.#failedToStart(error, pass), questions);
    }
    const sentAt = performance.now();
    const result = await new Exchange(this.#link, {
      questions,
      window,
      threshold: this.#call.threshold,
      call: this.#scope,
    }).run();
    this.#note(result, sentAt, pass);
    return this.#announce(questions, result.answers);
  }

  #note({ answers, failure, timeMs, extraMs }: ExchangeResult, sentAt: number, pass: Pass): void {
    const stoppedByHost = failure !== undefined && failure === this.#scope.failure;
    if (answers.some(({ status }) => status === "answered") || !failure) this.#noteReached(pass);
    else if (isTransportFailure(failure)) {
      // A deadline shorter than the time limit says nothing about the server.
      if (!stoppedByHost || timeMs >= this.#link.provider.settings().timeLimitMs + extraMs)
        this.#noteFailure(failure, sentAt, pass);
    } else if (!stoppedByHost) this.#noteReached(pass);
  }

  #noteReached(pass: Pass): void {
    this.#reached = true;
    pass.reached();
  }

  #noteFailure(failure: Failure, sentAt: number, pass: Pass): void {
    this.#transportFailures.push(failure);
    pass.failed(failure, sentAt);
  }

  #failedToStart(error: unknown, pass: Pass): Failure {
    const failure = this.#link.failure(error);
    if (!this.#scope.failure && isTransportFailure(failure))
      this.#noteFailure(failure, performance.now(), pass);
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
function withinShare(queue: LimitFunction, share: number): Enqueue {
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
  if (batches.flat().length === questions.length) return batches;
  throw new ProviderError("invalid_response", "The provider's split() must keep every question, once.");
}
