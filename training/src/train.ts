import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { parseCases } from "yeanay/evaluation";
import { SMOLLM2_360M } from "../../providers/builtin/src/gguf-catalogue";
import { gigabytes } from "../../providers/builtin/src/install/disk";
import type { Transfer } from "../../providers/builtin/src/install/download";
import { downloadBase } from "../../providers/builtin/src/install/install-gguf";
import { readWith } from "../../src/cli/read-text";
import { readAllData } from "./data";
import { fitProfile, installAdapter, withProfile } from "./finish";
import { baseFolder, pythonPath, TRAINING_FOLDER, typedPath, workFolder } from "./places";
import { defaultRecipe, ownRecipe, SETTINGS, stepsOf, withoutThemes } from "./recipe";
import { ship } from "./ship";
import { trainRound } from "./trainer";

function count(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number of 1 or more.");
  return Number(text);
}

const program = new Command("npm run train --")
  .description("Trains an adapter, fits its profile and installs it. Run it again to resume.")
  .argument(
    "[data...]",
    "your labelled files or folders, to teach the default model; without any, it is rebuilt",
  )
  .option("--out <file>", "where the adapter goes", typedPath, typedPath("adapter.safetensors"))
  .option("--steps <count>", "steps in each round (default: one pass over ours, three over yours)", count)
  .option("--seed <number>", "seeds the order of the chats and any new weights", count, SETTINGS.seed)
  .option(
    "--calibration <file>",
    "the labelled cases that the profile is fitted to",
    typedPath,
    join(TRAINING_FOLDER, "data", "calibration.jsonl"),
  )
  .option("--leave-out <themes...>", "data files not to train on, by name, such as states", [] as string[])
  .option("--from-base", "rebuild from the bare base and round 0, and not from version 1")
  .addOption(new Option("--ship", "make it the default model's next version").conflicts("steps"))
  .parse();
const options = program.opts();
const [data] = program.processedArgs;

async function main(): Promise<void> {
  if (data.length > 0 && options.fromBase)
    throw new Error("--from-base rebuilds the default model, and takes no data.");
  const whole =
    data.length > 0
      ? await ownRecipe(await readAllData(data.map(typedPath)))
      : await defaultRecipe(options.fromBase === true);
  const { start, stages } = withoutThemes(whole, options.leaveOut);
  // A wrong path should show before the hour of training, and not after it.
  const cases = await readWith(options.calibration, parseCases);
  pythonPath();
  mkdirSync(dirname(options.out), { recursive: true });

  console.log(
    `Fetching the base model (${gigabytes(SMOLLM2_360M.weights.bytes)}), unless it is in ${baseFolder()}`,
  );
  const transfer: Transfer = { fetch, signal: new AbortController().signal, onProgress: () => {} };
  await downloadBase(SMOLLM2_360M, baseFolder(), transfer);
  let adapter = start;
  for (const [index, stage] of stages.entries()) {
    const settings = {
      ...SETTINGS,
      seed: options.seed,
      steps: options.steps ?? stepsOf(stage),
      rates: stage.rates,
    };
    console.log(
      `Round ${index + 1} of ${stages.length}: ${settings.steps} steps on ${stage.data.length} chats`,
    );
    adapter = await trainRound({
      settings,
      data: stage.data,
      start: adapter,
      baseFolder: baseFolder(),
      workFolder: workFolder(),
    });
  }
  if (adapter === undefined || adapter === start) throw new Error("There is nothing left to train on.");

  console.log(`Fitting the profile to ${cases.length} cases`);
  const profile = await fitProfile(adapter, baseFolder(), cases);
  writeFileSync(options.out, withProfile(readFileSync(adapter), profile));
  await installAdapter(options.out, baseFolder(), transfer);
  const builtinFolder = join(TRAINING_FOLDER, "..", "providers", "builtin");
  console.log(
    options.ship
      ? `Shipped as ${ship(options.out, SETTINGS.adapter.layers, builtinFolder)}.`
      : `Done. Use it with builtin({ adapter: ${JSON.stringify(options.out)} }).`,
  );
}

await main().catch((error: Error) => program.error(error.message));
