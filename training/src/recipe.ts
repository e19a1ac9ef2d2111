import { join } from "node:path";
import { DEFAULT_MODEL, findGgufModel, SMOLLM2_360M } from "../../providers/builtin/src/gguf-catalogue";
import { adapterPathOf } from "../../providers/builtin/src/install/install-gguf";
import { type Labelled, readData } from "./data";
import { TRAINING_FOLDER } from "./places";
import type { RoundSettings } from "./trainer";

export const SETTINGS = {
  // A probe finds the answer formed by layer 20 of 32, and no better in any later one.
  adapter: { version: 1, base: SMOLLM2_360M.weights.sha256, layers: 22, prompt: "claim-2" },
  frozenLayers: 8,
  precision: process.arch === "x64" ? "int8" : "float32",
  seed: 1,
  chatsAStep: 6,
} as const satisfies Partial<RoundSettings>;

/** One run of the trainer, which starts from the adapter of the one before. */
export interface Stage {
  readonly data: readonly Labelled[];
  readonly passes: number;
  readonly rates: RoundSettings["rates"];
}

export interface Recipe {
  /** An adapter's path. Without one, training starts from the base. */
  readonly start: string | undefined;
  readonly stages: readonly Stage[];
}

/** The learning rates of `data/round-0`, `round-1` and so on. Version 1 has already learnt round 0. */
const ROUND_RATES = [
  [0.0007, 0.0007],
  [0.0007, 0.0007],
  [0.0007, 0.0006],
  [0.0005, 0.0003],
  [0.0003, 0],
] as const;

function shipped(name: string): string | undefined {
  const adapter = findGgufModel(name)?.adapter;
  return adapter && adapterPathOf(adapter);
}

function roundsFrom(first: number): Promise<Stage[]> {
  return Promise.all(
    ROUND_RATES.slice(first).map(async (rates, index) => ({
      data: await readData(join(TRAINING_FOLDER, "data", `round-${first + index}`)),
      passes: 1,
      rates,
    })),
  );
}

/** How the default model is made. */
export async function defaultRecipe(fromBase: boolean): Promise<Recipe> {
  return fromBase
    ? { start: undefined, stages: await roundsFrom(0) }
    : { start: shipped(`${DEFAULT_MODEL}@1`), stages: await roundsFrom(1) };
}

/** Teaches the default model a user's data, mixed with some of ours so that it forgets little. */
export async function ownRecipe(own: readonly Labelled[]): Promise<Recipe> {
  const ours = (await roundsFrom(1)).flatMap(({ data }) => data);
  // One of our chats has about six labels, so this gives them about as much weight as the user's.
  const wanted = own.flatMap(({ examples }) => examples).length / 6;
  const reminders = ours.filter((_, index) => index % Math.ceil(ours.length / wanted) === 0);
  return {
    start: shipped(DEFAULT_MODEL),
    stages: [{ data: [...own, ...reminders], passes: 3, rates: [0.0004, 0] }],
  };
}

export function withoutThemes({ start, stages }: Recipe, themes: readonly string[]): Recipe {
  const known = new Set(stages.flatMap(({ data }) => data.map(({ theme }) => theme)));
  const unknown = themes.find((theme) => !known.has(theme));
  if (unknown)
    throw new Error(`There is no theme "${unknown}". The themes are ${[...known].sort().join(", ")}.`);
  const thinned = stages.map((stage) => ({
    ...stage,
    data: stage.data.filter(({ theme }) => !themes.includes(theme)),
  }));
  return { start, stages: thinned.filter(({ data }) => data.length > 0) };
}

export function stepsOf({ data, passes }: Stage): number {
  return Math.max(1, Math.floor((data.length * passes) / SETTINGS.chatsAStep));
}
