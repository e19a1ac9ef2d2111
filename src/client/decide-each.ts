import * as z from "zod/mini";
import { isOverload } from "../policy/scheduler";
import { CANCELLED, Scope } from "../policy/scope";
import type { AnswersTo, Questions } from "../questions/answer";
import type { Failure } from "../questions/reason";
import { optionError, YeanayError } from "../validation/errors";
import { isObject } from "../validation/is-object";
import { functionSchema, parseOptions, wholeNumber } from "../validation/parse";
import { toSubject } from "../window/chat-in-state";
import { callSafely } from "./events";
import { inOrder } from "./in-order";
import { type AskOptions, type CallOptions, callShape, type ProviderChoice } from "./options";

export interface DecideEachOptions<Item> extends CallOptions {
  /** What to ask about for an item, and any options of its own. Default: its messages if it has some, else the item as the state. */
  toCall?: (item: Item, index: number) => AskOptions | PromiseLike<AskOptions>;
  /** How many items may be under way, 1 to 256. Default: twice the provider's `concurrency`, up to that. */
  concurrency?: number;
  /** Called with each result. `total` is known for an array, a set or a map. If it throws, the run goes on. */
  onProgress?: (progress: { done: number; unanswered: number; total: number | undefined }) => unknown;
}

export interface DecidedItem<Item, Qs extends Questions> {
  readonly item: Item;
  readonly index: number;
  readonly answers: AnswersTo<Qs>;
}

interface Asker {
  decide(questions: Questions, call: AskOptions): Promise<AnswersTo<Questions>>;
  concurrency(provider: ProviderChoice["provider"]): number;
}

/** A run waits out an outage only of a provider that has answered it, and only once, so a dead one costs no wait. */
interface ProviderRecord {
  isWorthWaitingFor: boolean;
}

const MAX_CONCURRENCY = 256;
/** Between the tries of an item that other traffic, a rate limit or an outage has turned away: about two minutes in all. */
const PAUSES_MS = [100, 250, 500, 1_000, 2_000, 4_000, 8_000, 15_000, 30_000, 60_000];

const optionsSchema = z.strictObject({
  ...callShape,
  toCall: z.optional(functionSchema()),
  concurrency: z.optional(wholeNumber(1, MAX_CONCURRENCY)),
  onProgress: z.optional(functionSchema()),
});

/** Not a generator itself, so that a wrong option throws at once. */
export function decideEach<Item, Qs extends Questions>(
  asker: Asker,
  items: Iterable<Item> | AsyncIterable<Item>,
  questions: Qs,
  options: DecideEachOptions<Item>,
): AsyncGenerator<DecidedItem<Item, Qs>, void> {
  if (!isObject(items) || !(Symbol.iterator in items || Symbol.asyncIterator in items))
    throw optionError("items", "expected an array, or any other iterable");
  parseOptions(optionsSchema, options);
  const { toCall = toSubject, concurrency, onProgress, signal, ...shared } = options;
  const usual = Math.min(MAX_CONCURRENCY, 2 * asker.concurrency(shared.provider));
  const { length: total = (items as Set<Item>).size } = items as Item[];

  const provider: ProviderRecord = { isWorthWaitingFor: false };

  async function decideOne(item: Item, index: number, run: Scope): Promise<DecidedItem<Item, Qs>> {
    const own = await run
      .run(() => toCall(item, index))
      // Once cancelled, any subject gives the answers that say so.
      .catch((error) => (run.failure ? { state: index } : Promise.reject(error)));
    const call = { ...shared, ...own } as AskOptions;
    const scope = new Scope(run.signal, call.signal);
    try {
      const answers = await decideUntilTaken(
        asker,
        questions,
        { ...call, signal: scope.signal },
        scope,
        provider,
      );
      return { item, index, answers: answers as AnswersTo<Qs> };
    } catch (error) {
      throw error instanceof YeanayError
        ? new YeanayError(error.code, `Item ${index}: ${error.message}`)
        : error;
    } finally {
      scope.release();
    }
  }

  return (async function* () {
    const run = new Scope(signal);
    let unanswered = 0;
    try {
      for await (const result of inOrder(items, concurrency ?? usual, run.signal, (item, index) =>
        decideOne(item, index, run),
      )) {
        if (Object.values(result.answers).some(({ status }) => status === "unanswered")) unanswered++;
        if (onProgress) callSafely(onProgress, { done: result.index + 1, unanswered, total });
        yield result;
      }
    } finally {
      run.stop(CANCELLED);
      run.release();
    }
  })();
}

async function decideUntilTaken(
  asker: Asker,
  questions: Questions,
  call: AskOptions,
  scope: Scope,
  provider: ProviderRecord,
): Promise<AnswersTo<Questions>> {
  const isTurnedAway = (answer: Partial<Failure> = {}): boolean =>
    isOverload(answer) ||
    (provider.isWorthWaitingFor && (answer.reason === "circuit_open" || answer.reason === "unreachable"));
  const answers = await asker.decide(questions, call);
  for (const pauseMs of PAUSES_MS) {
    const turnedAway = Object.entries(questions).filter(([key]) => isTurnedAway(answers[key]));
    if (turnedAway.length === 0) break;
    // Once cancelled, the next try says so.
    await scope.sleep(pauseMs).catch(() => {});
    Object.assign(answers, await asker.decide(Object.fromEntries(turnedAway), call));
  }
  const all = Object.values(answers);
  if (all.some(isTurnedAway)) provider.isWorthWaitingFor = false;
  else provider.isWorthWaitingFor ||= all.every(({ status }) => status === "answered");
  return answers;
}
