import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { DAMAGED, EngineError } from "../../calls/messages";
import { checkWeights } from "./check-file";
import type { Engine, LoadOptions } from "./engine";
import { engineOn, ownMetadata } from "./engine-on";

type LlamaCpp = typeof import("node-llama-cpp");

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
  const { getLlama, LlamaLogLevel, GgufInsights, readGgufFileInfo, TokenBias } = await importLlamaCpp();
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
    engineOn(model, options, TokenBias).catch(failed),
    checkWeights(path, ownMetadata(model).checksum),
  ]);
  return engine;
}
