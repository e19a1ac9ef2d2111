import type { LlamaModel } from "node-llama-cpp";
import type { DecisionProvider } from "yeanay/provider";
import { DEFAULT_MODEL, type GgufModelName } from "./gguf-catalogue";
import { type GgufOptions, ggufProvider } from "./gguf-provider";

/** node-llama-cpp's `LlamaModel`. Named by its shape, since CommonJS code cannot import that package's types. */
export interface LoadedModel {
  createContext(...options: never[]): Promise<unknown>;
}

export interface BuiltinOptions extends GgufOptions {
  /** A catalogue name, a GGUF's path or URL, or the host's loaded `LlamaModel`. Default: "yeanay-360m". */
  model?: GgufModelName | (string & {}) | LoadedModel;
}

/** A model on this computer. Its id is "builtin" for the default model, and "builtin:" and its name for another. */
export function builtin(options: BuiltinOptions = {}): DecisionProvider {
  return ggufProvider({ ...options, model: (options.model ?? DEFAULT_MODEL) as string | LlamaModel });
}
