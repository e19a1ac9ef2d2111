import type { ProviderContext, ProviderDefinition } from "yeanay/provider";
import { CONTEXT_SIZE } from "../context-size";
import { DELETED, type ModelLoader } from "./model-loader";

interface Running {
  start(context: ProviderContext): Promise<void>;
  stop(): Promise<void>;
}

/** The part of a provider that installs, starts and stops its model. */
export function loadedModel(
  loader: ModelLoader<unknown>,
  running: Running,
  contextSize: number,
): Pick<ProviderDefinition, "model" | "fingerprint" | "check" | "ready" | "start" | "dispose"> {
  const installAndStart = (context: ProviderContext): Promise<void> =>
    loader.install(context).then(() => running.start(context));
  return {
    model: loader.name,
    // A smaller context cuts a long window elsewhere.
    fingerprint: contextSize === CONTEXT_SIZE ? loader.fingerprint : `${loader.fingerprint} ${contextSize}`,
    check: () => loader.check(),
    // A load that finds the file damaged deletes it, where it may be fetched again.
    ready: (context) =>
      installAndStart(context).catch((error: Error) =>
        error.message === DELETED ? installAndStart(context) : Promise.reject(error),
      ),
    start: (context) => running.start(context),
    async dispose() {
      await Promise.all([loader.stop(), running.stop()]);
    },
  };
}
