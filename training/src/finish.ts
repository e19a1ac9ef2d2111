import { constants, cpSync, existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { builtin } from "@yeanay/builtin";
import { type CalibrationProfile, DecisionClient } from "yeanay";
import { calibrate, evaluate, type LabelledCase } from "yeanay/evaluation";
import { convert } from "../../providers/builtin/src/convert/convert";
import { resolveCacheDir } from "../../providers/builtin/src/install/cache-dir";
import type { Transfer } from "../../providers/builtin/src/install/download";
import { ggufPath, installGguf, stagingPath } from "../../providers/builtin/src/install/install-gguf";
import { modelOfAdapter } from "../../providers/builtin/src/own-adapter";

/** Fits the profile to what llama.cpp makes of the merged weights, since that is what users get. */
export async function fitProfile(
  adapterPath: string,
  baseFolder: string,
  cases: readonly LabelledCase[],
): Promise<CalibrationProfile> {
  const outPath = join(dirname(adapterPath), "merged.gguf");
  convert({ folder: baseFolder, adapterPath, outPath, catalogueFile: "" });
  const client = new DecisionClient({ provider: builtin({ model: outPath, timeLimitMs: 30_000 }) });
  try {
    const evaluation = await evaluate(client, cases);
    const failed = evaluation.results.find(({ answer }) => answer.status === "unanswered");
    if (failed) throw new Error(`A calibration case went unanswered. ${failed.answer.message}`);
    const fitted = JSON.stringify(calibrate(evaluation));
    return JSON.parse(fitted, (_, value) => (typeof value === "number" ? Number(value.toFixed(3)) : value));
  } finally {
    await client.dispose();
    rmSync(outPath);
  }
}

/** The adapter's bytes with a profile in its header, so that the two cannot be parted. */
export function withProfile(adapter: Buffer, profile: CalibrationProfile): Buffer {
  const dataStart = 8 + Number(adapter.readBigUInt64LE());
  const header = JSON.parse(adapter.toString("utf8", 8, dataStart));
  header.__metadata__.yeanay = JSON.stringify({ ...JSON.parse(header.__metadata__.yeanay), profile });
  const text = JSON.stringify(header);
  const padded = Buffer.from(text.padEnd(Math.ceil(text.length / 8) * 8));
  const length = Buffer.from(BigUint64Array.of(BigInt(padded.length)).buffer);
  return Buffer.concat([length, padded, adapter.subarray(dataStart)]);
}

/** Installs from the base that training used, so that `builtin({ adapter })` has nothing to download here. */
export async function installAdapter(path: string, baseFolder: string, transfer: Transfer): Promise<void> {
  const model = modelOfAdapter(path);
  const cacheDir = resolveCacheDir(undefined);
  if (existsSync(ggufPath(model, cacheDir))) return;
  cpSync(baseFolder, stagingPath(model, cacheDir), { recursive: true, mode: constants.COPYFILE_FICLONE });
  await installGguf(model, cacheDir, transfer);
}
