import { type Call, type Dispatcher, NO_PROVIDER, newCallId } from "../../client/dispatcher";
import type { Phase } from "../../policy/deferring";
import { type Answer, unanswered, withThreshold } from "../../questions/answer";
import type { Question } from "../../questions/question";
import type { State } from "../../window/state";
import type { AnswerCache } from "../cache/answer-cache";
import { type Lookup, questionKey, windowKeyOf } from "../cache/keys";
import { StoreReader } from "../cache/store-reader";
import type { FoundAnswer } from "../report";

/** Who is asked about what. Questions with equal targets travel together. */
export interface BatchTarget {
  readonly dispatcher: Dispatcher | undefined;
  readonly state: State;
  readonly phase: Phase;
  /** A caller's own, counted from when its batch is sent. */
  readonly deadlineMs?: number | undefined;
  /** The digest of the model and the state. */
  readonly windowKey: string;
}

interface BatchSenderOptions extends Pick<Call, "chatId" | "onRequest"> {
  readonly cache: AnswerCache;
  /** False for a trial. */
  readonly saves: boolean;
  readonly deadlineMs: number | undefined;
  readonly signal: AbortSignal | undefined;
}

interface Batch {
  readonly target: BatchTarget;
  readonly queued: (Lookup & { resolve(found: FoundAnswer): void })[];
}

interface Clock {
  readonly deadlineMs: number | undefined;
  readonly startedAt: number;
}

export function toTarget(target: Omit<BatchTarget, "windowKey">): BatchTarget {
  const { dispatcher, state } = target;
  return { ...target, windowKey: dispatcher ? windowKeyOf(dispatcher.fingerprint, state) : "" };
}

/** Collects a phase's questions into one call for each target, and asks each of them once. */
export class BatchSender {
  readonly #options: BatchSenderOptions;
  readonly #waiting = new Map<string, Batch>();
  readonly #asked = new Map<string, Promise<FoundAnswer>>();
  readonly #dispatchers: (Dispatcher | undefined)[] = [];
  readonly #store: StoreReader;
  #expected: Lookup[] = [];
  #startedAt: number | undefined;
  /** How much of the provider's default deadline is used up. */
  #waitedMs = 0;

  constructor(options: BatchSenderOptions) {
    this.#options = options;
    this.#store = new StoreReader(options.cache);
  }

  /** The result, if it can be had without asking anyone. */
  known(target: BatchTarget, question: Question): FoundAnswer | undefined {
    if (!target.dispatcher) return { answer: unanswered(question, NO_PROVIDER) };
    const answer = this.#options.cache.about(target.windowKey)?.get(lookupOf(target, question).key);
    return answer && { answer: fitTo(question, answer), cached: true };
  }

  /** Adds a question to the next `send()`, unless its result is known. */
  async request(target: BatchTarget, question: Question): Promise<FoundAnswer> {
    // What this turn asked comes first, so that it is not reported as cached, nor asked again after failing.
    const asked = this.#asked.get(this.#keyOf(target) + lookupOf(target, question).key);
    const found = asked ?? this.known(target, question) ?? this.#enqueue(target, question);
    const { answer, cached } = await found;
    return { answer: fitTo(question, answer), cached };
  }

  /** Has the store searched, with the next batch, for a question that a later round may need. */
  expect(target: BatchTarget, question: Question): void {
    if (this.#options.cache.usesStore && !this.known(target, question))
      this.#expected.push(lookupOf(target, question));
  }

  send(): void {
    for (const batch of this.#waiting.values()) void this.#run(batch);
    this.#waiting.clear();
  }

  #enqueue(target: BatchTarget, question: Question): Promise<FoundAnswer> {
    const batchKey = this.#keyOf(target);
    const batch = this.#waiting.get(batchKey) ?? { target, queued: [] };
    this.#waiting.set(batchKey, batch);
    const lookup = lookupOf(target, question);
    const asking = new Promise<FoundAnswer>((resolve) => batch.queued.push({ ...lookup, resolve }));
    this.#asked.set(batchKey + lookup.key, asking);
    return asking;
  }

  /** Two providers of one model share answers but not an account, so the dispatcher counts too. */
  #keyOf({ dispatcher, phase, deadlineMs, windowKey }: BatchTarget): string {
    if (!this.#dispatchers.includes(dispatcher)) this.#dispatchers.push(dispatcher);
    return `${this.#dispatchers.indexOf(dispatcher)} ${phase} ${deadlineMs} ${windowKey}`;
  }

  async #run({ target, queued }: Batch): Promise<void> {
    const { cache, saves, signal, chatId, onRequest } = this.#options;
    const { state, phase } = target;
    const dispatcher = target.dispatcher as Dispatcher;
    const clock = this.#clock(target);
    const left = clock.startedAt + (clock.deadlineMs ?? Number.POSITIVE_INFINITY) - performance.now();
    const expected = this.#expected.filter(({ windowKey }) => windowKey === target.windowKey);
    if (expected.length > 0) this.#expected = [];
    // Half, so that a store that hangs leaves the model some time.
    if (cache.usesStore) await this.#store.load([...queued, ...expected], left / 2, signal);
    const open = queued.filter((lookup) => !this.#store.found(lookup));
    const questions = open.map(({ question }) => question);
    const call = {
      id: newCallId(),
      state,
      questions,
      phase,
      signal,
      chatId,
      onRequest,
      turn: this,
      ...clock,
    };
    const answers = await dispatcher.ask(call);
    if (clock.deadlineMs === undefined)
      this.#waitedMs = Math.max(this.#waitedMs, performance.now() - clock.startedAt);
    for (const [index, lookup] of open.entries()) {
      const answer = answers[index] as Answer;
      if (saves && answer.status === "answered" && !answer.provisional) cache.save(lookup, answer);
      lookup.resolve({ answer });
    }
    // Only now, so that everyone's next round starts in the same tick.
    for (const lookup of queued) {
      const answer = this.#store.found(lookup);
      if (answer) lookup.resolve({ answer, cached: true });
    }
  }

  /** The host's deadline runs from its first batch. A caller's own replaces it only where that ends sooner. */
  #clock(target: BatchTarget): Clock {
    const now = performance.now();
    const { deadlineMs } = this.#options;
    const own = { deadlineMs: target.deadlineMs, startedAt: now };
    // The provider's default counts only waiting, since a host may run its agents for a minute before it renders.
    if (deadlineMs === undefined)
      return own.deadlineMs === undefined ? { deadlineMs, startedAt: now - this.#waitedMs } : own;
    this.#startedAt ??= now;
    const endsSooner = now + (own.deadlineMs ?? Number.NaN) < this.#startedAt + deadlineMs;
    return endsSooner ? own : { deadlineMs, startedAt: this.#startedAt };
  }
}

/** Others share the answer, so it is asked at the model's own threshold, unless a threshold decides who answers. */
function lookupOf({ dispatcher, windowKey }: BatchTarget, question: Question): Lookup {
  const key = questionKey(question);
  if (question.kind !== "yesNo" || question.threshold === undefined) return { windowKey, key, question };
  return dispatcher?.routesByThreshold
    ? { windowKey, key: `[@${question.threshold} ${key}`, question }
    : { windowKey, key, question: { ...question, threshold: undefined } };
}

/** A shared answer, with the threshold and the fallback of one of its users. */
function fitTo(question: Question, answer: Answer): Answer {
  if (answer.status === "unanswered") return unanswered(question, answer, answer.provider);
  return question.kind === "yesNo" ? withThreshold(answer, question.threshold) : answer;
}
