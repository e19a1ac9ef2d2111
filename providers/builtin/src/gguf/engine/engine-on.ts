import { availableParallelism } from "node:os";
import type { LlamaContext, LlamaModel, TokenBias } from "node-llama-cpp";
import { untimedJob } from "../../calls/messages";
import type { Engine, EngineInfo, EngineOptions } from "./engine";
import { LocalEngine } from "./local-engine";
import { Slots } from "./slots";

const WARM_UP_TEXT = "The rain had stopped by the time they reached the old bridge. ".repeat(4);

export function ownMetadata({ fileInfo }: LlamaModel): EngineInfo["yeanay"] {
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
export async function engineOn(
  model: LlamaModel,
  options: EngineOptions,
  biases: typeof TokenBias,
): Promise<Engine> {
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
    newBias: () => biases.for(model),
  });
  // This pages the weights in, and gives a first measure of the reading speed.
  const prompt = [{ text: WARM_UP_TEXT }];
  await engine.next({ prompt, shared: [] }, untimedJob(new AbortController().signal)).catch(async (error) => {
    await engine.dispose();
    throw error;
  });
  return engine;
}
