import type { LlamaModel } from "node-llama-cpp";
import { type ProviderContext, ProviderError } from "yeanay/provider";
import { ChildEngine } from "./engine/child-engine";
import type { Engine, EngineOptions } from "./engine/engine";
import { engineOn } from "./engine/load";
import type { GgufModel } from "./gguf-catalogue";
import { type GgufSource, isPresent, requireGguf } from "./gguf-source";
import { BackgroundInstall } from "./install/background-install";

/** Brings a model from wherever it is to a running engine. */
export interface ModelLoader {
  readonly name: string;
  readonly fingerprint: string;
  readonly catalogued?: GgufModel;
  /** Throws unless the model is there to be loaded. Given a context, it also sets an allowed download going. */
  check(context?: ProviderContext): Promise<void>;
  /** Downloads the model, if it is missing and that is allowed. */
  install(context: ProviderContext): Promise<void>;
  load(signal: AbortSignal): Promise<Engine>;
  stop(): Promise<void>;
}

export interface FileLoaderOptions extends EngineOptions {
  readonly download: boolean;
  readonly gpu: boolean;
  readonly fetch: typeof fetch;
}

export function fileLoader(
  source: GgufSource,
  { download, fetch, ...engine }: FileLoaderOptions,
): ModelLoader {
  const { name, fingerprint, catalogued, path, install } = source;
  const installer =
    download && install ? new BackgroundInstall((transfer) => install({ ...transfer, fetch })) : undefined;
  return {
    name,
    fingerprint,
    catalogued,
    async check(context) {
      if (await isPresent(source)) return requireGguf(path);
      if (installer && context) throw installer.nudge(context);
      throw new ProviderError(
        "not_installed",
        installer ? `${name} is not downloaded yet. Await client.ready() to fetch it.` : source.missing,
      );
    },
    async install(context) {
      if (!(await isPresent(source))) await installer?.wait(context);
    },
    load: (signal) => ChildEngine.start({ ...engine, path }, signal),
    stop: async () => installer?.stop(),
  };
}

/** Uses the host's model where it is. The host keeps it; only our contexts on it are ours to dispose of. */
export function hostLoader(model: LlamaModel, options: EngineOptions): ModelLoader {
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
    load: () => engineOn(model, options),
    stop: async () => {},
  };
}
