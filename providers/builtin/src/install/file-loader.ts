import { rm, stat } from "node:fs/promises";
import { ProviderError } from "yeanay/provider";
import { DAMAGED } from "../calls/messages";
import { isPresent, type ModelSource } from "../catalogue/model-source";
import { workerPath } from "../package-files";
import { DELETED, installingWhenMissing, type ModelLoader } from "./model-loader";

export interface FileLoading<Engine> {
  readonly download: boolean;
  readonly fetch: typeof fetch;
  /** A cheap look at a file that is there, which throws to refuse it. */
  inspect?(path: string): Promise<void>;
  start(path: string, signal: AbortSignal): Promise<Engine>;
}

/** Loads a model from its file on this computer, which it first installs if it may. */
export function fileLoader<Engine>(
  source: ModelSource,
  { download, fetch, inspect, start }: FileLoading<Engine>,
): ModelLoader<Engine> {
  const { name, fingerprint, catalogued, path, missing, install } = source;
  const repair = download ? install : undefined;
  const damage = (): ProviderError =>
    new ProviderError(
      "not_installed",
      `${DAMAGED} Delete ${path}, and ${install ? "install" : "download"} the model again.`,
    );
  /** When the file was last changed, if it was found damaged. Checking it anew would cost each question a load. */
  let damagedAt: number | undefined;

  async function isUsable(): Promise<boolean> {
    // Before any download, which could not be used.
    workerPath("convert");
    if (!(await isPresent(source))) return false;
    if (damagedAt !== undefined && damagedAt === (await stat(path)).mtimeMs) throw damage();
    // What we fetched ourselves was whole once, so the load finds it damaged and deletes it.
    if (!repair) await inspect?.(path);
    return true;
  }

  async function load(signal: AbortSignal): Promise<Engine> {
    try {
      return await start(path, signal);
    } catch (error) {
      if ((error as Error).message !== DAMAGED) throw error;
      if (repair) await rm(path, { force: true });
      else damagedAt = (await stat(path)).mtimeMs;
      throw repair ? new ProviderError("not_installed", DELETED) : damage();
    }
  }

  return {
    ...installingWhenMissing({
      name,
      missing,
      isPresent: isUsable,
      install: repair && ((transfer) => repair({ ...transfer, fetch })),
    }),
    name,
    fingerprint,
    catalogued,
    load,
  };
}
