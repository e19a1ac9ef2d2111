import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import type { LlamaContext, LlamaModel } from "node-llama-cpp";
import { DAMAGED, EngineError, untimedJob } from "../../calls/messages";
import { checkWeights } from "./check-file";
import type { Engine, EngineInfo, EngineOptions, LoadOptions } from "./engine";
import { LocalEngine } from "./local-engine";
import { Slots } from "./slots";

type LlamaCpp = typeof import("node-llama-cpp");

const WARM_UP_TEXT = "The rain had stopped by the time they reached the old bridge. ".repeat(4);

const OUT_OF_MEMORY =
  /insufficient ?memory|out of memory|not enough \w*ram|too large for the available|(?:failed|unable) to allocate/i;

async function importLlamaCpp(): Promise<LlamaCpp> {
  try {
    return await import("node-llama-cpp");
  } catch (error) {
    throw new EngineError(
      "not_installed",
      `This model runs on node-llama-cpp, which could not be loaded. Run "npm install node-llama-cpp", or use the model "yeanay-multi", which does not need it. ${(error as Error).message}`,
    );
  }
}

/** Loads a GGUF into this process, which is the engine's child. */
export async function loadEngine(options: LoadOptions): Promise<Engine> {
  const { getLlama, LlamaLogLevel, GgufInsights, readGgufFileInfo } = await importLlamaCpp();
  const log: string[] = [];
  const llama = await getLlama({
    gpu: options.gpu && "auto",
    build: "never",
    logLevel: LlamaLogLevel.error,
    logger: (_, message) => log.length < 8 && log.push(message.trim()),
  });
  // The default is at least 4, which on fewer cores is ten times slower.
  llama.maxThreads = options.threads ?? Math.min(llama.cpuMathCores, availableParallelism());
  log.length = 0;
  const { path, contextSize } = options;
  const isCutShort = async (): Promise<boolean> => {
    const info = await readGgufFileInfo(path);
    const { modelSize } = await GgufInsights.from(info, llama);
    return (await stat(path)).size < info.totalMetadataSize + (info.totalTensorInfoSize ?? 0) + modelSize;
  };
  const failed = async (error: Error): Promise<never> => {
    const said = log.join(" ") || error.message;
    if (OUT_OF_MEMORY.test(`${error.name} ${said} ${error.message}`))
      throw new EngineError(
        "not_installed",
        `There is too little free ${llama.gpu ? "GPU " : ""}memory for this model with a context of ${contextSize} tokens. Free some, lower contextSize${llama.gpu ? " or pass gpu: false" : ""}.`,
      );
    if (await isCutShort().catch(() => true)) throw new EngineError("not_installed", DAMAGED);
    throw error instanceof EngineError
      ? error
      : new EngineError(
          "not_installed",
          `${path} could not be loaded. llama.cpp says: ${log[0] ?? error.message}`,
        );
  };
  // Otherwise the layers take all of the GPU's memory, and the context finds none.
  const model = await llama
    .loadModel({ modelPath: path, gpuLayers: { fitContext: { contextSize } } })
    .catch(failed);
  const [engine] = await Promise.all([
    engineOn(model, options).catch(failed),
    checkWeights(path, ownMetadata(model).checksum),
  ]);
  return engine;
}

function ownMetadata({ fileInfo }: LlamaModel): EngineInfo["yeanay"] {
  return (fileInfo.metadata as Partial<Pick<EngineInfo, "yeanay">>).yeanay ?? {};
}

/**
 * On a CPU, flash attention speeds up long reads and slows down short ones, which every statement is. With AVX2
 * alone it gains the window little and costs each statement a half, so there it is left off.
 */
function flashAttentionPays({ llama, gpuLayers }: LlamaModel): boolean {
  return gpuLayers > 0 || !/AVX2 = 1/.test(llama.systemInfo) || /AVX512 = 1/.test(llama.systemInfo);
}

/** Gives a loaded model a context of our own, and warms it up. */
export async function engineOn(model: LlamaModel, options: EngineOptions): Promise<Engine> {
  const { TokenBias } = await importLlamaCpp();
  const contextSize = Math.min(options.contextSize, model.trainContextSize || options.contextSize);
  const threads = options.threads ?? Math.min(model.llama.cpuMathCores, availableParallelism());
  const flashAttention =
    model.flashAttentionSupported && (options.flashAttention ?? flashAttentionPays(model));
  const createContext = (): Promise<LlamaContext> =>
    model.createContext({ contextSize, threads, flashAttention });
  const engine = new LocalEngine({
    model,
    info: {
      contextSize,
      chatTemplate: model.fileInfo.metadata.tokenizer.chat_template,
      bos: model.tokens.bosString ?? "",
      eos: model.tokens.eosString ?? "",
      yeanay: ownMetadata(model),
    },
    slots: new Slots(await createContext(), createContext, options.preparedChats),
    newBias: () => TokenBias.for(model),
  });
  // This pages the weights in, and gives a first measure of the reading speed.
  const prompt = [{ text: WARM_UP_TEXT }];
  await engine.next({ prompt, shared: [] }, untimedJob(new AbortController().signal)).catch(async (error) => {
    await engine.dispose();
    throw error;
  });
  return engine;
}
