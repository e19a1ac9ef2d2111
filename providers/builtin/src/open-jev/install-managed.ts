import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ProviderError } from "yeanay/provider";
import { diskFailure, freeBytes, sizeOf } from "../install/disk";
import { download, type Transfer } from "../install/download";
import { withLock } from "../install/lock";
import { type GpuSurvey, surveyGpus } from "./gpus";
import { fileUrl, printable, type RepositoryFile } from "./hub";
import type { ManagedModel } from "./managed-catalogue";
import { filesToFetch } from "./repository";
import { findUv, installRuntime, NO_UV } from "./runtime";
import { type Store, snapshotFolder } from "./store";
import { judge, type Verdict } from "./verdict";

/** How a model stands on this computer. */
export interface Standing {
  readonly installed: boolean;
  readonly verdict: Verdict;
  /** Why it cannot be installed or run now. */
  readonly blocker: string | undefined;
}

export async function standingOf(
  model: ManagedModel,
  store: Store,
  gpuIndex: number | undefined,
  survey: Promise<GpuSurvey> = surveyGpus(store.python),
): Promise<Standing> {
  const installed = (await store.installed(model.name, model.checkpoint.revision)) !== undefined;
  const disk = {
    folder: store.root,
    neededBytes: installed ? 0 : await store.bytesToWrite(model),
    freeBytes: await freeBytes(store.root),
  };
  const verdict = judge(model.gpuBytes, await survey, disk, gpuIndex);
  if (!verdict.canRun)
    return { installed, verdict, blocker: `${model.name} cannot run on this computer. ${verdict.message}` };
  const buildable = (await store.hasRuntime()) || (await findUv()) !== undefined;
  return {
    installed,
    verdict,
    blocker: buildable ? undefined : `${model.name} cannot be installed yet. ${NO_UV}`,
  };
}

/** Installs the runtime and then the weights, unless this computer cannot run them. */
export async function installManaged(
  model: ManagedModel,
  store: Store,
  gpuIndex: number | undefined,
  transfer: Transfer,
): Promise<void> {
  const { installed, blocker } = await standingOf(model, store, gpuIndex);
  if (installed) return;
  if (blocker) throw new ProviderError("not_installed", blocker);
  try {
    await withLock(store.root, transfer.signal, (signal) => install(model, store, { ...transfer, signal }));
  } catch (error) {
    transfer.signal.throwIfAborted();
    throw diskFailure(error, store.root);
  }
}

async function install(model: ManagedModel, store: Store, transfer: Transfer): Promise<void> {
  // The process that held the lock may have done it all.
  if (await store.installed(model.name, model.checkpoint.revision)) return;
  const files = (await filesToFetch(model, transfer)).map((file) => ({
    ...file,
    place: join(snapshotFolder(file.snapshot), file.path),
  }));
  const receipt = await store.begin(
    model,
    Object.fromEntries(files.map(({ place, bytes }) => [place, bytes])),
  );
  await installRuntime(store, transfer);
  for (const file of files) {
    const { bytes, sha256 } = file;
    const path = join(store.hub, file.place);
    if ((await sizeOf(path)) !== bytes) await rm(path, { force: true });
    const verify = sha256 ? undefined : (part: string) => requireGitId(part, file);
    await download({ url: fileUrl(file.snapshot, file.path), path, bytes, sha256, verify }, transfer);
  }
  transfer.signal.throwIfAborted();
  await store.finish(receipt);
}

async function requireGitId(part: string, { path, bytes, gitId }: RepositoryFile): Promise<void> {
  const hash = createHash("sha1").update(`blob ${bytes}\0`);
  await pipeline(createReadStream(part), hash);
  if (hash.digest("hex") !== gitId)
    throw new ProviderError(
      "not_installed",
      `${printable(path)} did not match its checksum, and was deleted. Try again.`,
    );
}
