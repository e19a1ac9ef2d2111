import type { ProviderSettings } from "../provider/contract";
import {
  type Answer,
  type AnswersTo,
  type AnswerTo,
  type MultiChoiceAnswer,
  type Questions,
  unanswered,
} from "../questions/answer";
import { toQuestion } from "../questions/builders";
import { partsOf } from "../questions/parts";
import type { QuestionInput } from "../questions/question";
import { optionError } from "../validation/errors";
import { isObject } from "../validation/is-object";
import { functionSchema, parseOptions } from "../validation/parse";
import { DEFAULT_DEPTH } from "../window/message";
import { readMessageOrSkip } from "../window/read-message";
import { recentMessages } from "../window/recent-messages";
import { tidy } from "../window/tidy";
import type { Provider } from "./chain";
import { type DecidedItem, type DecideEachOptions, decideEach } from "./decide-each";
import { type Availability, type Dispatcher, NO_PROVIDER, newCallId, unavailable } from "./dispatcher";
import { type ClientEvents, Reporter } from "./events";
import {
  type AskingClientOptions,
  type AskOptions,
  askingClientSchema,
  askSchema,
  type CallDefaults,
  type PrepareOptions,
  type ProviderChoice,
  prepareSchema,
  providerChoiceSchema,
  stateOf,
  withDefaults,
} from "./options";
import { Registry } from "./registry";
import { failedTest, type TestReport } from "./self-test";

declare global {
  // So that a host's TypeScript needs no newer `lib`.
  interface SymbolConstructor {
    readonly asyncDispose: unique symbol;
  }
}

/** @inline */
type Shown =
  "threshold" | "timeLimitMs" | "deadlineMs" | "tokenBudget" | "concurrency" | "local" | "runtime" | "billed";

/** A registered provider: whether it can answer now, and its limits. */
export type ProviderInfo = Availability &
  Pick<ProviderSettings, Shown> & {
    readonly id: string;
    readonly model: string | undefined;
    /** Whether it is the one in use. */
    readonly active: boolean;
    /** Whether it has a calibration profile. */
    readonly calibrated: boolean;
  };

/** Everything of `DecisionClient` but `turn()` and its templates, for a smaller bundle. */
export class AskingClient {
  /** @internal */
  readonly defaults: CallDefaults;
  /** @internal */
  protected readonly reporter: Reporter;
  readonly #registry: Registry;

  constructor(options: AskingClientOptions = {}) {
    const { provider, debug, tracer, ...defaults } = parseOptions(askingClientSchema, options);
    this.defaults = defaults;
    this.reporter = new Reporter(debug, tracer);
    this.#registry = new Registry(this.reporter);
    if (provider) this.register(provider).use(provider.id);
  }

  /** Asks one question. Trouble at run time gives an unanswered answer; only a wrong option throws. */
  ask<const Q extends QuestionInput>(question: Q, options: AskOptions): Promise<AnswerTo<Q>> {
    return this.#answer({ question }, options, false).then((answers) => answers.question as AnswerTo<Q>);
  }

  /** Asks several questions about one reading of the chat, and gives the answers under the same keys. */
  decide<const Qs extends Questions>(questions: Qs, options: AskOptions): Promise<AnswersTo<Qs>> {
    return this.#answer(byKey(questions), options, true) as Promise<AnswersTo<Qs>>;
  }

  /**
   * Asks the same questions about each of many items, and gives the results in the items' order. It takes items only
   * as fast as the provider and your loop go, so none is lost to the queue and memory stays flat.
   *
   * @example for await (const { item, answers } of client.decideEach(tickets, questions, { toCall: ({ text }) => ({ state: text }) })) {}
   */
  decideEach<Item, const Qs extends Questions>(
    items: Iterable<Item> | AsyncIterable<Item>,
    questions: Qs,
    options: DecideEachOptions<Awaited<Item>> = {},
  ): AsyncGenerator<DecidedItem<Awaited<Item>, Qs>, void> {
    for (const [key, question] of Object.entries(byKey(questions))) toQuestion(question, key);
    const chosen = options.provider ? this.dispatcher(options.provider) : undefined;
    const asker = {
      // One that is unregistered meanwhile is neither started again nor an error.
      decide: (some: Questions, call: AskOptions) =>
        this.decide(
          some,
          chosen?.isRetired && call.provider === options.provider ? { ...call, provider: null } : call,
        ),
      concurrency: (provider: ProviderChoice["provider"]) =>
        this.dispatcher(provider)?.settings().concurrency ?? 1,
    };
    return decideEach(asker, items as Iterable<Awaited<Item>>, questions, options);
  }

  /**
   * Reads the next window while the user types, so that the next questions wait less. Call it as often as you
   * like: the newest draft wins, a real question goes first, and a billed provider is sent nothing. Once typing
   * pauses, the built-in model also answers the turn's questions on the draft.
   */
  prepare(options: PrepareOptions): Promise<void> {
    const parsed = withDefaults(this.defaults, parseOptions(prepareSchema, options));
    const { messages, draft = "", questions = {}, provider, signal, chatId, ...selection } = parsed;
    const known = recentMessages(messages, { ...selection, depth: (selection.depth ?? DEFAULT_DEPTH) - 1 });
    const name =
      selection.user ??
      messages
        .slice(-50)
        .map(readMessageOrSkip)
        .findLast((one) => one?.role === "user")?.name;
    // A blank draft still stands for the coming message, whose speaker can be read.
    const next = { role: "user", ...(name && { name }), content: tidy(draft) || " " };
    const coming = Object.entries(questions).flatMap(
      ([key, question]) => partsOf(toQuestion(question, key), selection).questions,
    );
    const state = { kind: "chat", messages: [...known, next] } as const;
    return (
      this.dispatcher(provider)?.prepare({ state, questions: coming, signal, chatId }) ?? Promise.resolve()
    );
  }

  /** Downloads, loads and warms up a provider now, so that the first question does not wait. */
  ready(options: ProviderChoice = {}): Promise<Availability> {
    const { provider, signal } = parseOptions(providerChoiceSchema, options);
    return this.dispatcher(provider)?.ready(signal) ?? Promise.resolve(unavailable(NO_PROVIDER));
  }

  /** Asks a provider a fixed sample, never the user's chat, and reports how it went. */
  test(options: ProviderChoice = {}): Promise<TestReport> {
    const { provider, signal } = parseOptions(providerChoiceSchema, options);
    return this.dispatcher(provider)?.test(signal) ?? Promise.resolve(failedTest(null, NO_PROVIDER));
  }

  /** Describes each registered provider. It loads no model and costs nothing. */
  providers(): Promise<ProviderInfo[]> {
    return Promise.all(
      this.#registry.all().map(async (dispatcher) => {
        const availability = await dispatcher.check();
        const { id, model } = dispatcher;
        const {
          threshold,
          timeLimitMs,
          deadlineMs,
          tokenBudget,
          concurrency,
          profile,
          local,
          runtime,
          billed,
        } = dispatcher.settings();
        const limits = { threshold, timeLimitMs, deadlineMs, tokenBudget, concurrency };
        const traits = { calibrated: profile !== undefined, local, ...(runtime && { runtime }), billed };
        return { id, model, active: id === this.#registry.activeId, ...availability, ...limits, ...traits };
      }),
    );
  }

  /** Adds a provider, without starting to use it. The client disposes of it. */
  register(provider: Provider): this {
    this.#registry.add(provider);
    return this;
  }

  /** Removes a provider, cancels its work and disposes of it. If it was in use, decisions are off. */
  unregister(id: string): Promise<void> {
    const disposing = this.#registry.remove(id);
    if (id === this.#registry.activeId) this.use(null);
    return disposing;
  }

  /** Switches to a registered provider, or with `null` to none. Calls under way keep theirs. */
  use(id: string | null): this {
    const provider = this.dispatcher(id)?.id ?? null;
    if (provider === this.#registry.activeId) return this;
    this.#registry.activeId = provider;
    this.reporter.emit("provider", { provider });
    return this;
  }

  /** Listens to an event, until the returned function is called. A listener that throws changes nothing. */
  on<Name extends keyof ClientEvents>(
    name: Name,
    listener: (event: ClientEvents[Name]) => unknown,
  ): () => void {
    this.reporter.listeners.on(name, parseOptions(functionSchema<typeof listener>(), listener, "listener"));
    return () => this.off(name, listener);
  }

  off<Name extends keyof ClientEvents>(name: Name, listener: (event: ClientEvents[Name]) => unknown): void {
    this.reporter.listeners.off(name, listener);
  }

  /** Cancels what is under way and stops the registered providers. Later questions go unanswered. */
  async dispose(): Promise<void> {
    await this.#registry.close();
    this.reporter.listeners.removeAllListeners();
  }

  /** For `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  /** @internal */
  protected dispatcher(provider: ProviderChoice["provider"]): Dispatcher | undefined {
    return this.#registry.resolve(provider);
  }

  /** Not async, so that a wrong option throws at once. */
  #answer(
    inputs: Questions,
    given: AskOptions,
    isKeyed: boolean,
  ): Promise<Record<string, Answer | MultiChoiceAnswer>> {
    const written = Object.entries(inputs).map(([key, input]) => [key, toQuestion(input, key)] as const);
    const options = withDefaults(this.defaults, parseOptions(askSchema, given));
    const { provider, threshold, phase, deadlineMs, signal, chatId, callId, onRequest } = options;
    const all = written.map(([key, question]) => ({ key, ...partsOf(question, options) }));
    const keys = new Map(
      all.flatMap(({ key, questions }) => questions.map((question) => [question, key] as const)),
    );
    const questions = [...keys.keys()];
    const call = {
      state: stateOf(options),
      questions,
      threshold,
      phase,
      deadlineMs,
      signal,
      chatId,
      onRequest,
    };
    const dispatcher = this.dispatcher(provider);
    const asking =
      dispatcher?.ask({ ...call, id: callId ?? newCallId(), keys: isKeyed ? keys : undefined }) ??
      questions.map((one) => unanswered(one, NO_PROVIDER));
    return Promise.resolve(asking).then((answers) =>
      Object.fromEntries(
        all.map(({ key, questions, join }) => [
          key,
          join(answers.splice(0, questions.length), dispatcher?.id ?? ""),
        ]),
      ),
    );
  }
}

function byKey<Qs extends Questions>(questions: Qs): Qs {
  if (isObject(questions) && !Array.isArray(questions)) return questions;
  throw optionError("questions", "expected an object of questions by name");
}
