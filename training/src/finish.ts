import { constants, cpSync, existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { builtin } from "@yeanay/builtin";
import { type CalibrationProfile, DecisionClient } from "yeanay";
import { calibrate } from "yeanay/evaluation";
import { modelOfAdapter } from "../../providers/builtin/src/catalogue/own-adapter";
import type { Transfer } from "../../providers/builtin/src/install/download";
import {
  installConverted,
  installedPath,
  stagingPath,
} from "../../providers/builtin/src/install/install-converted";
import { askAll } from "./ask";
import type { Labelled } from "./data";
import { baseFolder } from "./places";

/** Fits the profile to what the engine makes of the merged weights, since that is what users get. */
export async function fitProfile(
  adapter: string,
  data: readonly Labelled[],
  transfer: Transfer,
): Promise<CalibrationProfile> {
  const cacheDir = dirname(adapter);
  await installAdapter(adapter, cacheDir, transfer);
  const client = new DecisionClient({ provider: builtin({ adapter, cacheDir, timeLimitMs: 30_000 }) });
  try {
    const withoutScores = data.map((chat) => ({
      ...chat,
      examples: chat.examples.filter(({ question }) => question.kind !== "score"),
    }));
    const fitted = JSON.stringify(calibrate({ results: await askAll(client, withoutScores) }));
    return JSON.parse(fitted, (_, value) => (typeof value === "number" ? Number(value.toFixed(3)) : value));
  } finally {
    await client.dispose();
    rmSync(installedPath(modelOfAdapter(adapter), cacheDir));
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
export async function installAdapter(path: string, cacheDir: string, transfer: Transfer): Promise<void> {
  const model = modelOfAdapter(path);
  if (existsSync(installedPath(model, cacheDir))) return;
  cpSync(baseFolder(), stagingPath(model, cacheDir), { recursive: true, mode: constants.COPYFILE_FICLONE });
  await installConverted(model, cacheDir, transfer);
}
