import {
  ChatReader,
  type ChatReply,
  type Completion,
  chatPromptStart,
  factLines,
  type ProviderContext,
  ProviderError,
  type ProviderRequest,
  type ProviderSettings,
  type Reading,
  type State,
  type ThinkingOptions,
  transcript,
} from "yeanay/provider";
import { type Engine, EngineError } from "./engine/engine";
import { GGUF_MODELS, type GgufModel, ggufFileName } from "./gguf-catalogue";
import type { ModelLoader } from "./model-loader";
import { completeChat } from "./readout/chat-completion";
import { ChatFormat } from "./readout/chat-format";
import { claimReadout } from "./readout/claim-readout";
import { CLAIM_STYLES } from "./readout/claim-styles";
import type { Readout } from "./readout/readout";

/** What the context keeps free for the prompt's frame and the question. */
const QUESTION_TOKENS = 512;
const SMALLEST_BUDGET = 256;

interface Loaded {
  readonly engine: Engine;
  readonly readout: Readout;
  readonly format: ChatFormat;
}

async function asProviderError<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof EngineError ? new ProviderError(error.reason, error.message) : error;
  }
}

/** Keeps one GGUF model running, and asks it in the way that its file calls for. */
export class GgufRunner {
  readonly #loader: ModelLoader;
  readonly #chatReader: ChatReader;
  #catalogued: GgufModel | undefined;
  #contextSize: number;
  #isOurs: boolean;
  #loaded: Loaded | undefined;
  #loading: Promise<void> | undefined;
  #stopping = new AbortController();

  constructor(loader: ModelLoader, contextSize: number, thinking: ThinkingOptions) {
    this.#loader = loader;
    this.#chatReader = new ChatReader((completion, request) => this.#complete(completion, request), thinking);
    this.#catalogued = loader.catalogued;
    this.#contextSize = contextSize;
    this.#isOurs = loader.catalogued?.adapter !== undefined;
  }

  get settings(): Partial<ProviderSettings> {
    return {
      ...(!this.#isOurs && this.#chatReader.settings),
      batchSize: 1,
      local: true,
      tokenBudget: Math.max(SMALLEST_BUDGET, this.#contextSize - QUESTION_TOKENS),
      profile: this.#catalogued?.profile,
    };
  }

  async start(context: ProviderContext): Promise<void> {
    if (this.#loaded?.engine.alive) return;
    context.signal.throwIfAborted();
    // A load outlives the question that began it, so that short deadlines cannot keep the model from ever loading.
    this.#loading ??= asProviderError(this.#load(context)).finally(() => {
      this.#loading = undefined;
    });
    await this.#loading;
  }

  countTokens(state: State): Promise<number> {
    return asProviderError(this.#running.engine.count(transcript(state) + factLines(state)));
  }

  answer(request: ProviderRequest): Promise<Reading[]> {
    return asProviderError(this.#running.readout.answer(request));
  }

  async prepare(state: State, { signal }: ProviderContext): Promise<void> {
    if (state.kind !== "chat") return;
    const { engine, readout } = this.#running;
    const known = readout.start({ ...state, messages: state.messages.slice(0, -1) });
    await asProviderError(
      engine.preRead({ start: readout.start(state), known }, { signal, allow: () => {} }),
    );
  }

  /** Frees the model. A provider that another client still uses loads it again. */
  async dispose(): Promise<void> {
    this.#stopping.abort();
    this.#stopping = new AbortController();
    await this.#loading?.catch(() => {});
    await Promise.all([this.#loader.stop(), this.#loaded?.engine.dispose()]);
  }

  get #running(): Loaded {
    if (!this.#loaded)
      throw new ProviderError("not_installed", "The model is not loaded. Call start() first.");
    return this.#loaded;
  }

  async #load(context: ProviderContext): Promise<void> {
    const { signal } = this.#stopping;
    await this.#loader.check(context);
    const engine = await this.#loader.load(signal);
    const { contextSize, yeanay } = engine.info;
    const style = CLAIM_STYLES.find((name) => name === yeanay.prompt);
    if (!style && (yeanay.prompt ?? "chat") !== "chat") {
      await engine.dispose();
      throw new ProviderError(
        "not_installed",
        "This model needs a later @yeanay/builtin. Update the package.",
      );
    }
    const format = new ChatFormat(engine.info);
    const chatReadout: Readout = {
      start: (state) => format.pieces(chatPromptStart(state), this.#chatReader.settings.thinks).slice(0, -1),
      answer: (request) => this.#chatReader.answer(request),
    };
    this.#contextSize = contextSize;
    this.#isOurs = style !== undefined;
    this.#catalogued ??= GGUF_MODELS.find((model) => ggufFileName(model) === yeanay.file);
    this.#loaded = { engine, format, readout: style ? claimReadout(engine, style) : chatReadout };
  }

  #complete(completion: Completion, request: ProviderRequest): Promise<ChatReply> {
    const { engine, format, readout } = this.#running;
    const prompt = format.pieces(completion.messages, completion.think);
    return completeChat(engine, { prompt, shared: readout.start(request.state) }, completion, request);
  }
}
