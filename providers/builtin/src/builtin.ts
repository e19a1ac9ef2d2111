import { existsSync } from "node:fs";
import type { LlamaModel } from "node-llama-cpp";
import type { DecisionProvider } from "yeanay/provider";
import { DEFAULT_MODEL, type GgufModelName } from "./gguf-catalogue";
import { type GgufOptions, ggufProvider } from "./gguf-provider";
import { findManagedModel, type ManagedModelName } from "./managed/managed-catalogue";
import { type ManagedOptions, managedProvider } from "./managed/managed-provider";
import { repositoryIn } from "./managed/repository";

/** node-llama-cpp's `LlamaModel`. Named by its shape, since CommonJS code cannot import that package's types. */
export interface LoadedModel {
  createContext(...options: never[]): Promise<unknown>;
}

/** Options that are meant for the other kind of model are ignored, so that one set serves the whole catalogue. */
export interface BuiltinOptions extends GgufOptions, ManagedOptions {
  /**
   * A catalogue name, an installed repository's `owner/name`, a GGUF's path or URL, or the host's loaded
   * `LlamaModel`. Default: "yeanay-360m", which moves on with releases; "yeanay-360m@2" never changes.
   */
  model?: GgufModelName | ManagedModelName | (string & {}) | LoadedModel;
}

/** A model on this computer. Its id is "builtin" for the default model, and "builtin:" and its name for another. */
export function builtin(options: BuiltinOptions = {}): DecisionProvider {
  const { model, gpuIndex, ...gguf } = { ...options };
  const managed = typeof model === "string" ? managedName(model.trim()) : undefined;
  if (!managed || gguf.adapter !== undefined)
    return ggufProvider({ ...gguf, model: (model ?? DEFAULT_MODEL) as string | LlamaModel });
  const {
    adapter,
    sha256,
    contextSize,
    preparedChats,
    threads,
    flashAttention,
    thinking,
    thinkBeforeReply,
    ...shared
  } = gguf;
  return managedProvider(managed, { ...shared, gpuIndex });
}

/** `owner/name` could also be a relative path, and then a file that is there wins. */
function managedName(model: string): string | undefined {
  const isFile = /\.gguf$/i.test(model) || existsSync(model);
  return findManagedModel(model)?.name ?? (isFile ? undefined : repositoryIn(model));
}
