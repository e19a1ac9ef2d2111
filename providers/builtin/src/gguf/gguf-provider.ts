import type { LlamaModel } from "node-llama-cpp";
import type { ProviderDefinition } from "yeanay/provider";
import { type ModelSource, requireGguf } from "../catalogue/model-source";
import { fileLoader } from "../install/file-loader";
import { loadedModel } from "../install/loaded-model";
import type { OwnOptions } from "../options";
import { startChildEngine } from "./engine/child-engine";
import { GgufRunner } from "./gguf-runner";
import { hostLoader } from "./host-loader";

/** Runs a GGUF with llama.cpp. */
export function ggufProvider(
  model: ModelSource | LlamaModel,
  options: OwnOptions,
): Omit<ProviderDefinition, "id"> {
  const { contextSize, preparedChats, threads, flashAttention, gpu } = options;
  const engine = { contextSize, preparedChats, threads, flashAttention };
  const loader =
    "createContext" in model
      ? hostLoader(model, engine)
      : fileLoader(model, {
          ...options,
          inspect: requireGguf,
          start: (path, signal) => startChildEngine({ ...engine, gpu, path }, signal),
        });
  const runner = new GgufRunner(loader, contextSize, options);
  return {
    ...loadedModel(loader, runner, contextSize),
    settings: () => runner.settings,
    countTokens: (state) => runner.countTokens(state),
    answer: (request) => runner.answer(request),
    prepare: (state, context) => runner.prepare(state, context),
  };
}
