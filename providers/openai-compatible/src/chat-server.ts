import {
  type Connection,
  estimateTokens,
  field,
  findOllamaModel,
  type RemoteServer,
  type RequestContext,
} from "yeanay/internal";
import {
  type ChatReply,
  type Completion,
  ProviderError,
  type ProviderRequest,
  type State,
} from "yeanay/provider";
import { list, type ParsedCompletion, parseCompletion } from "./completion";
import { Dialect } from "./dialect";
import { ServerFacts } from "./server-facts";
import { OPENAI_HOST } from "./service";
import { roomIfCut } from "./silent-cut";

/** A cut prompt does not tell how long it was, so the next try leaves a wide margin. */
const SHARE_AFTER_CUT = 0.55;

interface Sent extends ParsedCompletion {
  readonly temperature: unknown;
}

/** A chat completions endpoint, and what has been learnt of it. */
export class ChatServer {
  readonly facts: ServerFacts;
  readonly #server: RemoteServer;
  readonly #model: string;
  readonly #isOpenAi: boolean;
  // One for each, since a model may take logprobs only while its reasoning is off.
  readonly #oneWord: Dialect;
  readonly #thinking: Dialect;
  /** Spares a window's later statements the overflow that its first one met. */
  readonly #overflows = new WeakMap<State, ProviderError>();

  constructor({ server, hostname, settings }: Connection, model: string) {
    this.facts = new ServerFacts(server, model);
    this.#server = server;
    this.#model = model;
    this.#isOpenAi = OPENAI_HOST.test(hostname);
    this.#oneWord = new Dialect(this.#isOpenAi, settings.billed);
    this.#thinking = new Dialect(this.#isOpenAi, settings.billed);
  }

  /** Runs a question's prompt, and throws if the model did not see all of it. */
  async complete(completion: Completion, request: ProviderRequest): Promise<ChatReply> {
    const overflow = this.#overflows.get(request.state);
    if (overflow) throw overflow;
    try {
      return await this.#completeWhole(completion, request);
    } catch (error) {
      if (error instanceof ProviderError && error.tokenBudget && isMostlyWindow(completion, request))
        this.#overflows.set(request.state, error);
      throw error;
    }
  }

  /** Sends a prompt, leaving out whichever fields the server refuses. */
  async send(completion: Completion, context: RequestContext): Promise<Sent> {
    const dialect = this.#dialect(completion);
    const fields = dialect.fields(completion);
    const { messages } = completion;
    const reply = await this.#server.post(
      { model: this.#model, messages, stream: false, ...fields },
      context,
    );
    if (reply.status >= 300) {
      const refusal = this.#server.refusal(reply, context.stateTokens);
      // An overflow's message may mention max_tokens too.
      if (!refusal.tokenBudget && dialect.learn(reply, fields)) return this.send(completion, context);
      throw refusal;
    }
    const parsed = parseCompletion(reply.body);
    if (!parsed) throw this.#server.unreadable(Boolean(field(reply.body, "answers")));
    return { ...parsed, temperature: fields.temperature };
  }

  async learnFacts(signal: AbortSignal, modelRan = true): Promise<void> {
    if (!this.#isOpenAi) await this.facts.refresh(signal, modelRan);
  }

  async check(signal: AbortSignal): Promise<void> {
    const { body } = await this.#server.check("/v1/models", signal);
    await this.learnFacts(signal, false);
    // Other servers answer to any name, or list only some.
    if (this.facts.known.kind !== "ollama" || field(body, "data") === undefined) return;
    if (findOllamaModel(list(field(body, "data")), this.#model)) return;
    throw new ProviderError(
      "unknown_model",
      `${this.#server.who} does not have that model. Get it with \`ollama pull\`.`,
    );
  }

  async #completeWhole(completion: Completion, request: ProviderRequest): Promise<ChatReply> {
    const dialect = this.#dialect(completion);
    const { reply, temperature } = await this.#sendUncut(completion, request);
    if (!reply.text.trim() || (reply.reasoned && !completion.think)) return reply;
    dialect.greedy = !reply.positions?.[0]?.candidates.length;
    // Logprobs are read at temperature 1 and a bare word at 0. Thinking again would take too long.
    if (completion.think || dialect.fields(completion).temperature === temperature) return reply;
    return (await this.#sendUncut(completion, request)).reply;
  }

  async #sendUncut(completion: Completion, request: ProviderRequest): Promise<Sent> {
    const sent = await this.send(completion, request);
    const { usage } = sent;
    request.addUsage(usage);
    if (sent.model) request.reportModel(sent.model);
    // Only now, when the server is known to be up and has its model loaded.
    await this.learnFacts(request.signal);
    const room = await roomIfCut(completion, usage.inputTokens, this.facts.known, async (content) => {
      const counted = await this.send(
        { messages: [{ role: "user", content }], think: false, maxTokens: 1 },
        request,
      );
      request.addUsage(counted.usage);
      return counted.usage.inputTokens;
    });
    if (room === undefined) return sent;
    throw new ProviderError(
      "too_large",
      `${this.#server.who} cut the prompt to fit its context. Lower tokenBudget, or give the model a larger context (on Ollama, OLLAMA_CONTEXT_LENGTH).`,
      { tokenBudget: Math.max(1, Math.floor(Math.min(room, request.stateTokens) * SHARE_AFTER_CUT)) },
    );
  }

  #dialect({ think }: Completion): Dialect {
    return think ? this.#thinking : this.#oneWord;
  }
}

/** Otherwise it is the statement that overflows, which says nothing about the next one. */
function isMostlyWindow({ messages }: Completion, { stateTokens }: ProviderRequest): boolean {
  return estimateTokens(JSON.stringify(messages)) < stateTokens * 1.5;
}
