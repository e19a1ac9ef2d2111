import { gigabytes } from "../install/disk";
import type { Gpu, GpuSurvey } from "./gpus";

/** From worst to best. The first three block, and the next two warn. */
const STATUSES = [
  "unsupported",
  "not_enough_disk",
  "wont_fit",
  "wont_fit_beside",
  "tight",
  "recommended",
] as const;

export type VerdictStatus = (typeof STATUSES)[number];

/** Whether this computer can run a model. */
export interface Verdict {
  readonly status: VerdictStatus;
  /** False for `unsupported`, `not_enough_disk` and `wont_fit`. `wont_fit_beside` and `tight` only warn. */
  readonly canRun: boolean;
  /** Why, and what to do about it. */
  readonly message: string;
  /** The card that was judged, for a managed model. */
  readonly gpu?: Gpu;
}

export interface DiskNeed {
  readonly folder: string;
  /** What an install has still to write. */
  readonly neededBytes: number;
  readonly freeBytes: number;
}

const MIN_DRIVER = 580;
const MIN_COMPUTE_CAPABILITY = 7.5;
const COMFORTABLE_SPARE_BYTES = 1.5e9;
const INSTEAD = "Use a remote provider instead, such as typesafe() or openrouter(), or the default model.";

export function verdict(status: VerdictStatus, message: string, gpu?: Gpu): Verdict {
  const canRun = STATUSES.indexOf(status) > STATUSES.indexOf("wont_fit");
  return { status, canRun, message, ...(gpu && { gpu }) };
}

export function diskVerdict({ folder, neededBytes, freeBytes }: DiskNeed, gpu?: Gpu): Verdict | undefined {
  if (neededBytes <= freeBytes) return undefined;
  const message = `It needs ${gigabytes(neededBytes)} of disk space in ${folder}, where ${gigabytes(freeBytes)} is free. Free some, set cacheDir, or use a remote provider.`;
  return verdict("not_enough_disk", message, gpu);
}

/** Judges the card at `gpuIndex`, or else the one that suits the model best. */
export function judge(gpuBytes: number, survey: GpuSurvey, disk: DiskNeed, gpuIndex?: number): Verdict {
  if ("problem" in survey) return verdict("unsupported", `${survey.problem} ${INSTEAD}`);
  const [best] = survey.gpus
    .filter(({ index }) => index === (gpuIndex ?? index))
    .toSorted((one, other) => (other.freeBytes ?? 0) - (one.freeBytes ?? 0))
    .map((gpu) => judgeCard(gpuBytes, gpu))
    .sort((one, other) => STATUSES.indexOf(other.status) - STATUSES.indexOf(one.status));
  if (!best) return verdict("unsupported", noSuchCard(survey.gpus, gpuIndex));
  return best.status === "unsupported" ? best : (diskVerdict(disk, best.gpu) ?? best);
}

function noSuchCard(gpus: readonly Gpu[], gpuIndex: number | undefined): string {
  if (gpus.length === 0) return `It needs an NVIDIA GPU, and none was found. ${INSTEAD}`;
  const cards = gpus.map(({ index, name }) => `${index} (${name})`).join(", ");
  return `There is no GPU ${gpuIndex}. Set gpuIndex to one of: ${cards}.`;
}

function judgeCard(gpuBytes: number, gpu: Gpu): Verdict {
  const { name, driver, computeCapability, totalBytes, freeBytes } = gpu;
  const say = (status: VerdictStatus, message: string): Verdict => verdict(status, message, gpu);
  if (computeCapability < MIN_COMPUTE_CAPABILITY) {
    const needs = `It needs compute capability ${MIN_COMPUTE_CAPABILITY} (an RTX 20 series card) or later`;
    return say("unsupported", `${needs}, and ${name} has ${computeCapability || "none"}. ${INSTEAD}`);
  }
  if (!(Number.parseInt(driver, 10) >= MIN_DRIVER))
    return say(
      "unsupported",
      `It needs NVIDIA driver ${MIN_DRIVER} or later, and this is ${driver}. ${INSTEAD}`,
    );
  const needs = `It needs ${gigabytes(gpuBytes)} of GPU memory`;
  if (totalBytes === undefined || freeBytes === undefined)
    return say("tight", `${needs}, and ${name} does not say how much it has.`);
  if (gpuBytes > totalBytes)
    return say("wont_fit", `${needs}, and ${name} has ${gigabytes(totalBytes)}. ${INSTEAD}`);
  const left = `${needs}, and ${name} has ${gigabytes(freeBytes)} free.`;
  if (gpuBytes > freeBytes) return say("wont_fit_beside", `${left} Close what else uses the card first.`);
  if (freeBytes - gpuBytes < COMFORTABLE_SPARE_BYTES)
    return say("tight", `${left} That leaves little to spare.`);
  return say("recommended", left);
}
