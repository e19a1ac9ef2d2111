import { existsSync } from "node:fs";
import type { Failure } from "yeanay";
import { parseOptions } from "yeanay/internal";
import { ProviderError } from "yeanay/provider";
import * as z from "zod/mini";
import { diskFailure } from "../install/disk";
import type { Transfer } from "../install/download";
import { installConverted, removeConverted } from "../install/install-converted";
import { withLock } from "../install/lock";
import { type HubAccess, printable, revisionSchema } from "../open-jev/hub";
import { installManaged } from "../open-jev/install-managed";
import { findManagedModel, MANAGED_MODELS, type ManagedModel } from "../open-jev/managed-catalogue";
import { inspectRepository, repositoryIn } from "../open-jev/repository";
import { Store } from "../open-jev/store";
import { CONVERTED_MODELS, findConvertedModel } from "./converted-models";
import { describeConverted, describeManaged, type ModelInfo } from "./model-info";
import {
  type CatalogueOptions,
  type InstallOptions,
  installShape,
  type TransferOptions,
  targetShape,
  transferShape,
} from "./options";

/** What to show the user before anything is downloaded. It is plain JSON. */
export interface InstallPlan extends ModelInfo {
  readonly ok: true;
  readonly version: 1;
  readonly cacheDir: string;
  readonly gpuIndex?: number;
  /** A managed model's commit. This one is installed, even if the repository has moved on since. */
  readonly revision?: string;
}

/** Why something was not done. The reason is `cancelled`, `unknown_model`, `unreachable` or `not_installed`. */
export interface Refusal extends Failure {
  readonly ok: false;
}

const nameSchema = z.string().check(z.trim());
const planSchema = z.object({
  ok: z.literal(true, "expected a plan from planInstall(), and not a refusal"),
  version: z.literal(1),
  name: nameSchema,
  revision: z.optional(revisionSchema),
  ...targetShape,
});

/**
 * Plans the install of a catalogue model, or checks a Hugging Face repository (`owner/name`) and plans that.
 * It downloads no weights and writes nothing. A plan with a `blocker` can be shown, but not carried out.
 */
export function planInstall(
  nameOrRepository: string,
  options: CatalogueOptions & TransferOptions = {},
): Promise<InstallPlan | Refusal> {
  const name = parseOptions(nameSchema, nameOrRepository, "name");
  const { signal, fetch, ...target } = parseOptions(
    z.strictObject({ ...targetShape, ...transferShape }),
    options,
  );
  return orRefusal(target.cacheDir, signal, async () => {
    const plan = { ok: true, version: 1, ...target } as const;
    const converted = findConvertedModel(name.toLowerCase());
    if (converted) return { ...plan, ...(await describeConverted(converted, target)) };
    const model = await managedModel(name, "main", { fetch, signal });
    return { ...plan, ...(await describeManaged(model, target)), revision: model.checkpoint.revision };
  });
}

/** Carries out a plan that the user has agreed to. Run again, it resumes, or finds the model installed. */
export function installModel(
  plan: InstallPlan,
  options: InstallOptions = {},
): Promise<{ readonly ok: true } | Refusal> {
  const { name, revision = "main", cacheDir, gpuIndex } = parseOptions(planSchema, plan, "plan");
  const { signal, fetch, onProgress } = parseOptions(z.strictObject(installShape), options);
  const transfer: Transfer = {
    signal,
    fetch,
    onProgress: (progress) => void (async () => onProgress?.(progress))().catch(() => {}),
  };
  return orRefusal(cacheDir, signal, async () => {
    const converted = findConvertedModel(name);
    if (converted) await installConverted(converted, cacheDir, transfer);
    // A plan may have been to a browser and back, so a repository is checked again.
    else
      await installManaged(
        await managedModel(name, revision, transfer),
        new Store(cacheDir),
        gpuIndex,
        transfer,
      );
    return { ok: true };
  });
}

/**
 * Deletes a model, or what an interrupted install left of it, and stops its server if it is a managed one. Files
 * that another model needs stay. `removed` is false if there was nothing to delete.
 */
export function removeModel(
  name: string,
  options: CatalogueOptions & Pick<TransferOptions, "signal"> = {},
): Promise<{ readonly ok: true; readonly removed: boolean } | Refusal> {
  const given = parseOptions(nameSchema, name, "name");
  const { cacheDir, signal } = parseOptions(
    z.strictObject({ ...targetShape, signal: transferShape.signal }),
    options,
  );
  return orRefusal(cacheDir, signal, async () => {
    const converted = findConvertedModel(given.toLowerCase());
    if (converted) return { ok: true, removed: await removeConverted(converted, cacheDir, signal) };
    const managed = findManagedModel(given)?.name ?? requireRepository(given);
    const store = new Store(cacheDir);
    return {
      ok: true,
      removed: existsSync(store.root) && (await withLock(store.root, signal, () => store.remove(managed))),
    };
  });
}

async function managedModel(name: string, revision: string, hub: HubAccess): Promise<ManagedModel> {
  return findManagedModel(name) ?? inspectRepository({ repository: requireRepository(name), revision }, hub);
}

function requireRepository(text: string): string {
  const repository = repositoryIn(text);
  if (repository) return repository;
  const names = [...CONVERTED_MODELS, ...MANAGED_MODELS].map(({ name }) => name).join(", ");
  throw new ProviderError(
    "unknown_model",
    `There is no model named "${printable(text)}". Give one of ${names}, or a Hugging Face repository as owner/name.`,
  );
}

async function orRefusal<const T>(
  cacheDir: string,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T | Refusal> {
  try {
    signal.throwIfAborted();
    return await work();
  } catch (error) {
    if (signal.aborted)
      return { ok: false, reason: "cancelled", message: "It was cancelled. Run it again to carry on." };
    const { reason, message } = diskFailure(error, cacheDir);
    return { ok: false, reason, message };
  }
}
