import type { LlamaModel } from "node-llama-cpp";
import { ProviderError } from "yeanay/provider";
import type { ModelLoader } from "../install/model-loader";
import type { Engine, EngineOptions } from "./engine/engine";
import { engineOn } from "./engine/engine-on";

/** In a variable, so that a bundler which takes in this package leaves that one out, whose errors would hide ours. */
const LLAMA_CPP: string = "node-llama-cpp";

/** Uses the host's model where it is. The host keeps it; only our contexts on it are ours to dispose of. */
export function hostLoader(model: LlamaModel, options: EngineOptions): ModelLoader<Engine> {
  const name = model.filename?.replace(/\.gguf$/i, "") ?? "model";
  return {
    name,
    fingerprint: `${name}:${model.fileInsights.modelSize}`,
    async check() {
      if (model.disposed)
        throw new ProviderError(
          "not_installed",
          "The LlamaModel was disposed of. Register a provider with a loaded one.",
        );
    },
    install: async () => {},
    async load() {
      const { TokenBias }: typeof import("node-llama-cpp") = await import(
        /* webpackIgnore: true */ /* @vite-ignore */ LLAMA_CPP
      );
      return engineOn(model, options, TokenBias);
    },
    stop: async () => {},
  };
}
