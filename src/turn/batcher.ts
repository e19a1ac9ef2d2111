import { NO_PROVIDER, type Phase, type Route } from "../client/route";
import { type Answer, unanswered, withThreshold } from "../questions/answer";
import type { Question } from "../questions/question";
import type { State } from "../window/state";
import { type AnswerCache, type Lookup, questionKey } from "./cache";
import type { Result } from "./report";

/** Who is asked about what. Questions with equal targets travel together. */
export interface Target {
  readonly route: Route | undefined;
  readonly state: State;
  readonly phase: Phase;
  /** A caller's own, counted from when its batch is sent. */
  readonly deadlineMs?: number | undefined;
  /** The digest of the model and the state. */
  readonly subject: string;
}

interface BatcherOptions {
  readonly cache: AnswerCache;
  /** False for a trial. */
  readonly saves: boolean;
  readonly deadlineMs: number | undefined;
  readonly signal: AbortSignal | undefined;
}

interface Request extends Lookup {
  resolve(result: Result): void;
}

interface Batch {
  readonly target: Target;
  readonly requests: Request[];
}

interface Clock {
  readonly deadlineMs: number | undefined;
  readonly startedAt: number;
}

export function toTarget(
  cache: AnswerCache,
  { route, state, phase, deadlineMs }: Omit<Target, "subject">,
): Target {
  return { route, state, phase, deadlineMs, subject: route ? cache.subject(route.fingerprint, state) : "" };
}

/** Collects a turn's questions into one call for each target, and asks each of them once. */
export class Batcher {
  readonly #options: BatcherOptions;
  readonly #waiting = new Map<string, Batch>();
  readonly #asked = new Map<string, Promise<Result>>();
  readonly #routes: (Route | undefined)[] = [];
  #startedAt: number | undefined;
  /** How much of the provider's default deadline is used up. */
  #waitedMs = 0;

  constructor(options: BatcherOptions) {
    this.#options = options;
  }

  /** The result, if it can be had without asking anyone. */
  known(target: Target, question: Question): Result | undefined {
    if (!target.route) return { answer: unanswered(question, NO_PROVIDER) };
    const answer = this.#options.cache.about(target.subject)?.get(questionKey(question));
    return answer && { answer: fitTo(question, answer), cached: true };
  }

  /** Adds a question to the next `send()`, unless its result is known. */
  request(target: Target, question: Question): Result | Promise<Result> {
    // What this turn asked comes first, so that it is not reported as cached, nor asked again after failing.
    const asked = this.#asked.size > 0 && this.#asked.get(this.#keyOf(target) + questionKey(question));
    const known = !asked && this.known(target, question);
    if (known) return known;
    return (asked || this.#enqueue(target, question)).then(({ answer, cached }) => ({
      answer: fitTo(question, answer),
      cached,
    }));
  }

  send(): void {
    for (const batch of this.#waiting.values()) void this.#run(batch);
    this.#waiting.clear();
  }

  #enqueue(target: Target, question: Question): Promise<Result> {
    const batchKey = this.#keyOf(target);
    const batch = this.#waiting.get(batchKey) ?? { target, requests: [] };
    this.#waiting.set(batchKey, batch);
    const { subject } = target;
    const key = questionKey(question);
    const asking = new Promise<Result>((resolve) => batch.requests.push({ subject, key, question, resolve }));
    this.#asked.set(batchKey + key, asking);
    return asking;
  }

  /** Two providers of one model share answers but not an account, so the route counts too. */
  #keyOf({ route, phase, deadlineMs, subject }: Target): string {
    if (!this.#routes.includes(route)) this.#routes.push(route);
    return `${this.#routes.indexOf(route)} ${phase} ${deadlineMs} ${subject}`;
  }

  async #run({ target, requests }: Batch): Promise<void> {
    const { cache, saves, signal } = this.#options;
    const { state, phase } = target;
    const route = target.route as Route;
    const clock = this.#clock(target);
    const left = clock.startedAt + (clock.deadlineMs ?? Number.POSITIVE_INFINITY) - performance.now();
    // Half, so that a store that hangs leaves the model some time.
    const stored = cache.usesStore ? await cache.load(requests, left / 2, signal) : undefined;
    const open = requests.filter(({ key }) => !stored?.has(key));
    const questions = open.map(({ question }) => question);
    const answers = await route.ask({ state, questions, phase, signal, ...clock });
    if (clock.deadlineMs === undefined)
      this.#waitedMs = Math.max(this.#waitedMs, performance.now() - clock.startedAt);
    for (const [index, request] of open.entries()) {
      const { question } = request;
      const hasOwn = question.kind === "yesNo" && question.threshold !== undefined;
      // Others share the answer, so it goes back to the model's threshold.
      const answer = withThreshold(answers[index] as Answer, hasOwn ? route.settings().threshold : undefined);
      if (saves && answer.status === "answered") cache.save(request, answer);
      request.resolve({ answer });
    }
    // Only now, so that everyone's next round starts in the same tick.
    for (const { key, resolve } of requests) {
      const answer = stored?.get(key);
      if (answer) resolve({ answer, cached: true });
    }
  }

  /** The host's deadline runs from its first batch. A caller's own replaces it only where that ends sooner. */
  #clock(target: Target): Clock {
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

/** A shared answer, with the threshold and the fallback of one of its users. */
function fitTo(question: Question, answer: Answer): Answer {
  if (answer.status === "unanswered") return unanswered(question, answer, answer.provider);
  return question.kind === "yesNo" ? withThreshold(answer, question.threshold) : answer;
}
