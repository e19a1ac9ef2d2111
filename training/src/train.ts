import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { MDEBERTA } from "../../providers/builtin/src/catalogue/base-models";
import { resolveCacheDir } from "../../providers/builtin/src/install/cache-dir";
import { gigabytes } from "../../providers/builtin/src/install/disk";
import type { Transfer } from "../../providers/builtin/src/install/download";
import { downloadBase } from "../../providers/builtin/src/install/install-converted";
import { readAllData } from "./data";
import { fitProfile, installAdapter, withProfile } from "./finish";
import { baseFolder, pythonPath, TRAINING_FOLDER, typedPath, workFolder } from "./places";
import { defaultRecipe, newestAdapter, ownRecipe, SETTINGS, stepsOf, withoutSubjects } from "./recipe";
import { ship } from "./ship";
import { train } from "./trainer";

function count(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number of 1 or more.");
  return Number(text);
}

const program = new Command("npm run train --")
  .description("Trains an adapter, fits its profile and installs it. Run it again to resume.")
  .argument(
    "[data...]",
    "your labelled files or folders, to teach yeanay-multi; without any, it learns ours once more",
  )
  .option("--out <file>", "where the adapter goes", typedPath, typedPath("adapter.safetensors"))
  .option("--steps <count>", "how many steps (default: one pass over ours, three over yours)", count)
  .option("--seed <number>", "seeds the order of the chats", count, SETTINGS.seed)
  .option(
    "--calibration <file>",
    "the labelled cases that the profile is fitted to",
    typedPath,
    join(TRAINING_FOLDER, "data", "calibration.jsonl"),
  )
  .option("--leave-out <subjects...>", "data files not to train on, by name, such as states", [] as string[])
  .addOption(new Option("--ship", "make it yeanay-multi's next version").conflicts("steps"))
  .parse();
const options = program.opts();
const [data] = program.processedArgs;

async function main(): Promise<void> {
  const whole =
    data.length > 0 ? await ownRecipe(await readAllData(data.map(typedPath))) : await defaultRecipe();
  const recipe = withoutSubjects(whole, options.leaveOut);
  // A wrong path should show before the hour of training, and not after it.
  const calibration = await readAllData([options.calibration]);
  pythonPath();
  mkdirSync(dirname(options.out), { recursive: true });

  console.log(
    `Fetching the base model (${gigabytes(MDEBERTA.weights.bytes)}), unless it is in ${baseFolder()}`,
  );
  const transfer: Transfer = { fetch, signal: new AbortController().signal, onProgress: () => {} };
  await downloadBase(MDEBERTA, baseFolder(), transfer);
  const { rate, chatsAStep } = recipe;
  const settings = {
    ...SETTINGS,
    seed: options.seed,
    steps: options.steps ?? stepsOf(recipe),
    rate,
    chatsAStep,
  };
  console.log(`Training for ${settings.steps} steps on ${recipe.data.length} chats`);
  const adapter = await train({
    settings,
    data: recipe.data,
    start: newestAdapter(),
    baseFolder: baseFolder(),
    workFolder: workFolder(),
  });

  console.log("Fitting the profile");
  writeFileSync(
    options.out,
    withProfile(readFileSync(adapter), await fitProfile(adapter, calibration, transfer)),
  );
  await installAdapter(options.out, resolveCacheDir(undefined), transfer);
  const builtinFolder = join(TRAINING_FOLDER, "..", "providers", "builtin");
  console.log(
    options.ship
      ? `Shipped as ${ship(options.out, builtinFolder)}.`
      : `Done. Use it with builtin({ adapter: ${JSON.stringify(options.out)} }).`,
  );
}

await main().catch((error: Error) => program.error(error.message));
