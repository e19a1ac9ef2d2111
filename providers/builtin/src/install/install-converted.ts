import { once } from "node:events";
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { ProviderError } from "yeanay/provider";
import { type BaseModel, hubUrl } from "../catalogue/base-models";
import { type Adapter, type ConvertedModel, installedName } from "../catalogue/converted-models";
import { assetPath, workerPath } from "../package-files";
import { diskFailure, requireSpace, sizeOf } from "./disk";
import { download, sha256Of, type Transfer } from "./download";
import { hubOrigin } from "./hub-fetch";
import { withLock } from "./lock";

/** What the converter's worker is given. */
export interface Conversion {
  readonly kind: ConvertedModel["kind"];
  /** The base, as it is on the hub. */
  readonly folder: string;
  /** For each adapted weight `W`, tensors `a` and `b`; the merged weight is `W + b·a`. */
  readonly adapterPath?: string;
  readonly outPath: string;
  /** Stored in a GGUF, so that it is recognised as a catalogue model wherever it is loaded from. */
  readonly catalogueFile: string;
}

export function installedPath(model: ConvertedModel, cacheDir: string): string {
  return join(cacheDir, "models", installedName(model));
}

/** Holds the base model until it is converted, and stays for the next attempt if that is interrupted. */
export function stagingPath(model: ConvertedModel, cacheDir: string): string {
  return `${installedPath(model, cacheDir)}.staging`;
}

/** The room that an install still needs: the base and the result lie side by side until it is done. */
export async function bytesToInstall(model: ConvertedModel, cacheDir: string): Promise<number> {
  const { weights } = model.base;
  const path = join(stagingPath(model, cacheDir), weights.name);
  const have = (await sizeOf(path)) ?? (await sizeOf(`${path}.part`)) ?? 0;
  return weights.bytes - have + model.installedBytes;
}

/** Deletes a catalogue model, or what an interrupted install left, and says whether there was any. */
export async function removeConverted(
  model: ConvertedModel,
  cacheDir: string,
  signal: AbortSignal,
): Promise<boolean> {
  const paths = [installedPath(model, cacheDir), stagingPath(model, cacheDir)];
  if (!paths.some(existsSync)) return false;
  await withLock(installedPath(model, cacheDir), signal, () =>
    Promise.all(paths.map((path) => rm(path, { recursive: true, force: true }))),
  );
  return true;
}

export async function downloadBase(base: BaseModel, folder: string, transfer: Transfer): Promise<void> {
  for (const file of [...base.support, base.weights]) {
    const url = hubUrl(hubOrigin(), base, file.name);
    await download({ ...file, url, path: join(folder, file.name) }, transfer);
  }
}

/** Downloads a catalogue model's base, converts it, and keeps only the result. */
export async function installConverted(
  model: ConvertedModel,
  cacheDir: string,
  transfer: Transfer,
): Promise<void> {
  const path = installedPath(model, cacheDir);
  const folder = stagingPath(model, cacheDir);
  try {
    await withLock(path, transfer.signal, async (signal) => {
      if ((await sizeOf(path)) !== undefined) return;
      await requireSpace(cacheDir, await bytesToInstall(model, cacheDir));
      await downloadBase(model.base, folder, { ...transfer, signal });
      const outPath = join(folder, "converted.part");
      const adapterPath = model.adapter && (await checkedPath(model.adapter));
      await convertInWorker(
        { kind: model.kind, folder, adapterPath, outPath, catalogueFile: installedName(model) },
        model.name,
        { ...transfer, signal },
      );
      await rename(outPath, path);
      await rm(folder, { recursive: true });
    });
  } catch (error) {
    transfer.signal.throwIfAborted();
    throw diskFailure(error, cacheDir);
  }
}

export function adapterPathOf(adapter: Adapter): string {
  return "path" in adapter ? adapter.path : assetPath(adapter.asset);
}

/** The installed file is named after the checksum, so other weights must never go into it. */
async function checkedPath(adapter: Adapter): Promise<string> {
  const path = adapterPathOf(adapter);
  if ((await sha256Of(path)) === adapter.sha256) return path;
  throw new ProviderError("not_installed", `${path} has changed. Restore it, or make the provider again.`);
}

async function convertInWorker(
  workerData: Conversion,
  name: string,
  { signal, onProgress }: Transfer,
): Promise<void> {
  // At a plain `new Worker()`, Next.js compiles every file of this package, and fails on its declarations.
  const worker = Reflect.construct(Worker, [workerPath("convert"), { workerData, execArgv: [] }]);
  worker.on("message", ({ done, total }) => onProgress({ stage: "convert", name, done, total }));
  try {
    const [code] = await once(worker, "exit", { signal });
    if (code !== 0) throw new Error(`the converter ended with code ${code}`);
  } catch (error) {
    await worker.terminate();
    await rm(workerData.outPath, { force: true });
    throw error;
  }
}
