import { once } from "node:events";
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { ProviderError } from "yeanay/provider";
import type { Conversion } from "../convert/convert";
import { type Adapter, type BaseModel, type GgufModel, ggufFileName } from "../gguf-catalogue";
import { assetPath, workerPath } from "../package-files";
import { diskFailure, requireSpace, sizeOf } from "./disk";
import { download, hubUrl, sha256Of, type Transfer } from "./download";
import { withLock } from "./lock";

export function ggufPath(model: GgufModel, cacheDir: string): string {
  return join(cacheDir, "models", ggufFileName(model));
}

/** Holds the base model until it is converted, and stays for the next attempt if that is interrupted. */
export function stagingPath(model: GgufModel, cacheDir: string): string {
  return `${ggufPath(model, cacheDir)}.staging`;
}

/** The room that an install still needs: the base and the GGUF lie side by side until it is done. */
export async function bytesToInstall(model: GgufModel, cacheDir: string): Promise<number> {
  const { weights } = model.base;
  const path = join(stagingPath(model, cacheDir), weights.name);
  const have = (await sizeOf(path)) ?? (await sizeOf(`${path}.part`)) ?? 0;
  return weights.bytes - have + model.installedBytes;
}

/** Deletes a catalogue model, or what an interrupted install left, and says whether there was any. */
export async function removeGguf(model: GgufModel, cacheDir: string, signal: AbortSignal): Promise<boolean> {
  const paths = [ggufPath(model, cacheDir), stagingPath(model, cacheDir)];
  if (!paths.some(existsSync)) return false;
  await withLock(ggufPath(model, cacheDir), signal, () =>
    Promise.all(paths.map((path) => rm(path, { recursive: true, force: true }))),
  );
  return true;
}

export async function downloadBase(base: BaseModel, folder: string, transfer: Transfer): Promise<void> {
  for (const file of [...base.support, base.weights]) {
    const url = hubUrl(base.repository, base.revision, file.name);
    await download({ ...file, url, path: join(folder, file.name) }, transfer);
  }
}

/** Downloads a catalogue model's base, converts it, and keeps only the GGUF. */
export async function installGguf(model: GgufModel, cacheDir: string, transfer: Transfer): Promise<void> {
  const path = ggufPath(model, cacheDir);
  const folder = stagingPath(model, cacheDir);
  try {
    await withLock(path, transfer.signal, async (signal) => {
      if ((await sizeOf(path)) !== undefined) return;
      await requireSpace(cacheDir, await bytesToInstall(model, cacheDir));
      await downloadBase(model.base, folder, { ...transfer, signal });
      const outPath = join(folder, "converted.part");
      const adapterPath = model.adapter && (await checkedPath(model.adapter));
      await convertInWorker(
        { folder, adapterPath, outPath, catalogueFile: ggufFileName(model) },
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

/** The GGUF is named after the checksum, so other weights must never go into it. */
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
  const worker = new Worker(workerPath("convert"), { workerData, execArgv: [] });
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
