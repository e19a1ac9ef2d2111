import { chatPromptStart, factLines, transcript } from "yeanay/internal";
import {
  ChatReader,
  type ChatReply,
  type Completion,
  type ProviderContext,
  ProviderError,
  type ProviderRequest,
  type ProviderSettings,
  type Reading,
  type State,
  type ThinkingOptions,
} from "yeanay/provider";
import { asProviderError, KeptRunning } from "../calls/kept-running";
import { untimedJob } from "../calls/messages";
import { CONVERTED_MODELS, type ConvertedModel, installedName } from "../catalogue/converted-models";
import { tokenBudgetOf } from "../context-size";
import type { ModelLoader } from "../install/model-loader";
import { GGUF_PROMPT } from "../weights/adapter-header";
import type { Engine } from "./engine/engine";
import { completeChat } from "./readout/chat-completion";
import { ChatFormat } from "./readout/chat-format";
import { claimReadout } from "./readout/claim-readout";
import type { Readout } from "./readout/readout";

interface Loaded extends Pick<Engine, "alive" | "dispose"> {
  readonly engine: Engine;
  readonly readout: Readout;
  readonly format: ChatFormat;
}

/** Keeps one GGUF model running, and asks it in the way that its file calls for. */
export class GgufRunner {
  readonly #loader: ModelLoader<Engine>;
  readonly #chatReader: ChatReader;
  #catalogued: ConvertedModel | undefined;
  #contextSize: number;
  #isOurs: boolean;
  readonly #running = new KeptRunning((context) => this.#load(context));

  constructor(loader: ModelLoader<Engine>, contextSize: number, thinking: ThinkingOptions) {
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
      runtime: "llama.cpp",
      tokenBudget: tokenBudgetOf(this.#contextSize),
      profile: this.#catalogued?.profile,
    };
  }

  start(context: ProviderContext): Promise<void> {
    return this.#running.start(context);
  }

  countTokens(state: State): Promise<number> {
    return asProviderError(this.#running.loaded.engine.count(transcript(state) + factLines(state)));
  }

  answer(request: ProviderRequest): Promise<Reading[]> {
    return asProviderError(this.#running.loaded.readout.answer(request));
  }

  async prepare(state: State, { signal }: ProviderContext): Promise<void> {
    if (state.kind !== "chat") return;
    const { engine, readout } = this.#running.loaded;
    const known = readout.start({ ...state, messages: state.messages.slice(0, -1) });
    await asProviderError(engine.preRead({ start: readout.start(state), known }, untimedJob(signal)));
  }

  stop(): Promise<void> {
    return this.#running.stop();
  }

  async #load(context: ProviderContext): Promise<Loaded> {
    await this.#loader.check(context);
    const engine = await this.#loader.load(context.signal);
    const { contextSize, yeanay } = engine.info;
    const isOurs = yeanay.prompt === GGUF_PROMPT;
    if (!isOurs && (yeanay.prompt ?? "chat") !== "chat") {
      await engine.dispose();
      throw new ProviderError(
        "not_installed",
        "This model was made for an earlier or a later @yeanay/builtin. Update the package, or use a model that listModels() names.",
      );
    }
    const format = new ChatFormat(engine.info);
    const chatReadout: Readout = {
      start: (state) => format.pieces(chatPromptStart(state), this.#chatReader.settings.thinks).slice(0, -1),
      answer: (request) => this.#chatReader.answer(request),
    };
    this.#contextSize = contextSize;
    this.#isOurs = isOurs;
    this.#catalogued ??= CONVERTED_MODELS.find((model) => installedName(model) === yeanay.file);
    return {
      engine,
      format,
      readout: isOurs ? claimReadout(engine) : chatReadout,
      get alive() {
        return engine.alive;
      },
      dispose: () => engine.dispose(),
    };
  }

  #complete(completion: Completion, request: ProviderRequest): Promise<ChatReply> {
    const { engine, format, readout } = this.#running.loaded;
    const prompt = format.pieces(completion.messages, completion.think);
    return completeChat(engine, { prompt, shared: readout.start(request.state) }, completion, request);
  }
}
