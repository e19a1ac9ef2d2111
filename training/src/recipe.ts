import { join } from "node:path";
import { MDEBERTA } from "../../providers/builtin/src/catalogue/base-models";
import { type Adapter, MULTI_MODELS } from "../../providers/builtin/src/catalogue/converted-models";
import { LAYERS, LOCAL_LAYERS } from "../../providers/builtin/src/encoder/architecture";
import { adapterPathOf } from "../../providers/builtin/src/install/install-converted";
import { ENCODER_PROMPT } from "../../providers/builtin/src/weights/adapter-header";
import { type Labelled, readData } from "./data";
import { TRAINING_FOLDER } from "./places";
import type { RunSettings } from "./trainer";

export const SETTINGS = {
  adapter: { version: 1, base: MDEBERTA.weights.sha256, layers: LAYERS, prompt: ENCODER_PROMPT },
  localLayers: LOCAL_LAYERS,
  seed: 1,
} as const satisfies Partial<RunSettings>;

export interface Recipe extends Pick<RunSettings, "rate" | "chatsAStep"> {
  readonly data: readonly Labelled[];
  readonly passes: number;
}

/** Every run goes on from the newest version of yeanay-multi. */
export function newestAdapter(): string {
  return adapterPathOf(MULTI_MODELS[0]?.adapter as Adapter);
}

function ourData(): Promise<Labelled[]> {
  return readData(join(TRAINING_FOLDER, "data", "train"));
}

/** How yeanay-multi's next version is made. */
export async function defaultRecipe(): Promise<Recipe> {
  return { data: await ourData(), passes: 1, rate: 0.0005, chatsAStep: 12 };
}

/** Teaches yeanay-multi a user's data, mixed with some of ours so that it forgets little. */
export async function ownRecipe(own: readonly Labelled[]): Promise<Recipe> {
  const ours = await ourData();
  // One of our chats has about six labels, so this gives them about as much weight as the user's.
  const wanted = own.flatMap(({ examples }) => examples).length / 6;
  const reminders = ours.filter((_, index) => index % Math.ceil(ours.length / wanted) === 0);
  return { data: [...own, ...reminders], passes: 3, rate: 0.0004, chatsAStep: 6 };
}

export function withoutSubjects(recipe: Recipe, subjects: readonly string[]): Recipe {
  const known = new Set(recipe.data.map(({ subject }) => subject));
  const unknown = subjects.find((subject) => !known.has(subject));
  if (unknown)
    throw new Error(`There is no subject "${unknown}". The subjects are ${[...known].sort().join(", ")}.`);
  const data = recipe.data.filter(({ subject }) => !subjects.includes(subject));
  if (data.length === 0) throw new Error("There is nothing left to train on.");
  return { ...recipe, data };
}

export function stepsOf({ data, passes, chatsAStep }: Recipe): number {
  return Math.max(1, Math.floor((data.length * passes) / chatsAStep));
}
