import { isPresent, type ModelSource } from "../catalogue/model-source";
import { installingWhenMissing, type ModelLoader } from "./model-loader";

export interface FileLoading<Engine> {
  readonly download: boolean;
  readonly fetch: typeof fetch;
  /** A cheap look at a file that is there, which throws to refuse it. */
  inspect(path: string): Promise<void>;
  start(path: string, signal: AbortSignal): Promise<Engine>;
}

/** Loads a model from its file on this computer, which it first installs if it may. */
export function fileLoader<Engine>(
  source: ModelSource,
  { download, fetch, inspect, start }: FileLoading<Engine>,
): ModelLoader<Engine> {
  const { name, fingerprint, catalogued, path, missing, install } = source;
  return {
    ...installingWhenMissing({
      name,
      missing,
      isPresent: async () => (await isPresent(source)) && inspect(path).then(() => true),
      install: download && install ? (transfer) => install({ ...transfer, fetch }) : undefined,
    }),
    name,
    fingerprint,
    catalogued,
    load: (signal) => start(path, signal),
  };
}
