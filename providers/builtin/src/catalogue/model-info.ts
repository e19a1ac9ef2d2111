import { freeBytes, sizeOf } from "../install/disk";
import { bytesToInstall, installedPath } from "../install/install-converted";
import { type Gpu, type GpuSurvey, surveyGpus } from "../open-jev/gpus";
import { standingOf } from "../open-jev/install-managed";
import {
  findManagedModel,
  MANAGED_MODELS,
  MANAGED_THRESHOLD,
  type ManagedModel,
  sameName,
} from "../open-jev/managed-catalogue";
import { Store } from "../open-jev/store";
import { diskVerdict, type Verdict, verdict } from "../open-jev/verdict";
import { CONVERTED_MODELS, type ConvertedModel, downloadBytesOf } from "./converted-models";
import { type CatalogueOptions, type InstallTarget, parseTarget } from "./options";

/** A model of the catalogue, as it stands on this computer. */
export interface ModelInfo {
  /** What `builtin({ model })` takes. */
  readonly name: string;
  /** Of a model of ours: the name that means these very weights in every release. */
  readonly pinnedName?: string;
  /** An encoder runs in ONNX Runtime, a GGUF in llama.cpp, and a managed model in a Python server on an NVIDIA GPU. */
  readonly kind: "encoder" | "gguf" | "managed";
  readonly description: string;
  /** Each part's licence, in words. */
  readonly licence: string;
  /** The Hugging Face repositories that the weights come from. */
  readonly repositories: readonly string[];
  /** The weights. A managed model's runtime comes on top. */
  readonly downloadBytes: number;
  /** Once installed, with any runtime. */
  readonly diskBytes: number;
  /** The GPU memory that a managed model needs. */
  readonly gpuBytes?: number;
  /** The recommended threshold, which is the provider's default. */
  readonly threshold: number;
  readonly installed: boolean;
  readonly verdict: Verdict;
  /** The cards that a managed model could be given, for a menu. */
  readonly gpus?: readonly Gpu[];
  /** Why it cannot be installed or run now: the verdict, or a missing uv. */
  readonly blocker?: string;
}

/**
 * Every model of the catalogue, and those installed from a repository. One that this computer cannot run stays
 * listed, with the reason. Nothing is fetched.
 */
export function listModels(options: CatalogueOptions = {}): Promise<ModelInfo[]> {
  return list(parseTarget(options));
}

async function list(target: InstallTarget): Promise<ModelInfo[]> {
  const store = new Store(target.cacheDir);
  const added = (await store.receipts())
    .map(({ model }) => model)
    .filter(
      ({ name }, at, all) =>
        !findManagedModel(name) && at === all.findIndex((model) => sameName(model.name, name)),
    );
  const survey = surveyGpus(store.python);
  return Promise.all([
    ...CONVERTED_MODELS.map((model) => describeConverted(model, target)),
    ...[...MANAGED_MODELS, ...added].map((model) => describeManaged(model, target, survey)),
  ]);
}

export async function describeConverted(
  model: ConvertedModel,
  { cacheDir }: InstallTarget,
): Promise<ModelInfo> {
  const { name, pinnedName, kind, description, licence, base } = model;
  const installed = (await sizeOf(installedPath(model, cacheDir))) !== undefined;
  const neededBytes = installed ? 0 : await bytesToInstall(model, cacheDir);
  const noRoom = diskVerdict({ folder: cacheDir, neededBytes, freeBytes: await freeBytes(cacheDir) });
  return {
    name,
    ...(pinnedName && { pinnedName }),
    kind,
    description,
    licence,
    repositories: [base.repository],
    downloadBytes: downloadBytesOf(model),
    diskBytes: model.installedBytes,
    threshold: 0.5,
    installed,
    verdict:
      noRoom ??
      verdict(
        "recommended",
        kind === "gguf" ? "It runs on the CPU, or on a GPU if there is one." : "It runs on the CPU.",
      ),
    ...(noRoom && { blocker: `${name} cannot be installed yet. ${noRoom.message}` }),
  };
}

export async function describeManaged(
  model: ManagedModel,
  { cacheDir, gpuIndex }: InstallTarget,
  surveying: Promise<GpuSurvey> = surveyGpus(new Store(cacheDir).python),
): Promise<ModelInfo> {
  const { name, description, licence, checkpoint, base, downloadBytes, diskBytes, gpuBytes } = model;
  const { blocker, ...standing } = await standingOf(model, new Store(cacheDir), gpuIndex, surveying);
  const survey = await surveying;
  return {
    name,
    kind: "managed",
    description,
    licence,
    repositories: [checkpoint.repository, base.repository],
    downloadBytes,
    diskBytes,
    gpuBytes,
    threshold: MANAGED_THRESHOLD,
    ...standing,
    gpus: "gpus" in survey ? survey.gpus : [],
    ...(blocker && { blocker }),
  };
}
