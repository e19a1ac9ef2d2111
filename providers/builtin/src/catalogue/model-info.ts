import { GGUF_MODELS, type GgufModel } from "../gguf-catalogue";
import { freeBytes, sizeOf } from "../install/disk";
import { bytesToInstall, ggufPath } from "../install/install-gguf";
import { type Gpu, type GpuSurvey, surveyGpus } from "../managed/gpus";
import { standingOf } from "../managed/install-managed";
import {
  findManagedModel,
  MANAGED_MODELS,
  MANAGED_THRESHOLD,
  type ManagedModel,
  sameName,
} from "../managed/managed-catalogue";
import { Store } from "../managed/store";
import { diskVerdict, type Verdict, verdict } from "../managed/verdict";
import { type CatalogueOptions, type Place, parsePlace } from "./options";

/** A model of the catalogue, as it stands on this computer. */
export interface ModelInfo {
  /** What `builtin({ model })` takes. */
  readonly name: string;
  /** Of a version of the default model: the name that means these very weights in every release. */
  readonly pinnedName?: string;
  /** A GGUF runs in llama.cpp on any computer, and a managed model in a Python server on an NVIDIA GPU. */
  readonly kind: "gguf" | "managed";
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
 * Every GGUF and managed model, and those installed from a repository. One that this computer cannot run stays
 * listed, with the reason. Nothing is fetched.
 */
export function listModels(options: CatalogueOptions = {}): Promise<ModelInfo[]> {
  return list(parsePlace(options));
}

async function list(place: Place): Promise<ModelInfo[]> {
  const store = new Store(place.cacheDir);
  const added = (await store.receipts())
    .map(({ model }) => model)
    .filter(
      ({ name }, at, all) =>
        !findManagedModel(name) && at === all.findIndex((model) => sameName(model.name, name)),
    );
  const survey = surveyGpus(store.python);
  return Promise.all([
    ...GGUF_MODELS.map((model) => describeGguf(model, place)),
    ...[...MANAGED_MODELS, ...added].map((model) => describeManaged(model, place, survey)),
  ]);
}

export async function describeGguf(model: GgufModel, { cacheDir }: Place): Promise<ModelInfo> {
  const { name, pinnedName, description, licence, base } = model;
  const installed = (await sizeOf(ggufPath(model, cacheDir))) !== undefined;
  const neededBytes = installed ? 0 : await bytesToInstall(model, cacheDir);
  const noRoom = diskVerdict({ folder: cacheDir, neededBytes, freeBytes: await freeBytes(cacheDir) });
  return {
    name,
    ...(pinnedName && { pinnedName }),
    kind: "gguf",
    description,
    licence,
    repositories: [base.repository],
    downloadBytes: base.support.reduce((sum, { bytes }) => sum + bytes, base.weights.bytes),
    diskBytes: model.installedBytes,
    threshold: 0.5,
    installed,
    verdict: noRoom ?? verdict("recommended", "It runs on the CPU, or on a GPU if there is one."),
    ...(noRoom && { blocker: `${name} cannot be installed yet. ${noRoom.message}` }),
  };
}

export async function describeManaged(
  model: ManagedModel,
  { cacheDir, gpuIndex }: Place,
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
