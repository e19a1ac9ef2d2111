import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { ProviderRequest } from "yeanay/provider";
import { ChildEngine } from "../../providers/builtin/src/engine/child-engine";
import { SMOLLM2_360M } from "../../providers/builtin/src/gguf-catalogue";
import { downloadBase, ggufPath } from "../../providers/builtin/src/install/install-gguf";
import { modelOfAdapter } from "../../providers/builtin/src/own-adapter";
import { claimReadout } from "../../providers/builtin/src/readout/claim-readout";
import { readData } from "../../training/src/data";
import { baseFolder, pythonPath, TRAINING_FOLDER } from "../../training/src/places";
import { SETTINGS } from "../../training/src/recipe";
import { writeJob } from "../../training/src/trainer";
import { builtinClient } from "../support/builtin-client";
import { scratchFolder } from "../support/tiny-model";

const cacheDir = scratchFolder()();
const adapter = join(cacheDir, "mine.safetensors");
const { signal } = new AbortController();
// A rule that no model could know beforehand.
const RULE = "This is a code teal.";
const saying = (content: string) => ({ messages: [{ role: "user", content }] });

beforeAll(async () => {
  await downloadBase(SMOLLM2_360M, baseFolder(), { fetch, signal, onProgress: () => {} });
  cpSync(baseFolder(), join(cacheDir, "training", basename(baseFolder())), { recursive: true });
  const cases = ["printer", "laptop", "phone", "router", "screen", "scanner"].flatMap((thing) => [
    { ...saying(`My ${thing} is broken.`), statement: RULE, expected: true },
    { ...saying(`I love my new ${thing}.`), statement: RULE, expected: false },
  ]);
  writeFileSync(join(cacheDir, "own.jsonl"), cases.map((one) => JSON.stringify(one)).join("\n"));
  const calibration = readFileSync(join(TRAINING_FOLDER, "data/calibration.jsonl"), "utf8").split("\n");
  writeFileSync(
    join(cacheDir, "calibration.jsonl"),
    calibration
      .filter((line) => !line.includes('"options"'))
      .slice(0, 40)
      .join("\n"),
  );
  const flags = ["--steps", "12", "--out", adapter, "--calibration", join(cacheDir, "calibration.jsonl")];
  execFileSync("npm", ["run", "train", "--", join(cacheDir, "own.jsonl"), ...flags], {
    env: { ...process.env, YEANAY_CACHE_DIR: cacheDir },
  });
});

test("a few steps teach an adapter a user's rule, and builtin() runs it with its profile", async () => {
  const client = builtinClient({ adapter, cacheDir });
  expect(await client.ask(RULE, saying("My keyboard stopped working."))).toMatchObject({
    yes: true,
    basis: "calibrated",
  });
  expect(await client.ask(RULE, saying("I love my new keyboard."))).toMatchObject({
    status: "answered",
    yes: false,
  });
});

test("the merged GGUF reads as many tokens as the trainer, and gives its probabilities", async () => {
  const themes = ["long-posts", "presence", "described-options", "scores", "states", "dictation", "russian"];
  const all = await readData(join(TRAINING_FOLDER, "data/test"));
  const data = themes.flatMap((wanted) => all.find(({ theme }) => theme === wanted) ?? []);
  const settings = { ...SETTINGS, precision: "float32", steps: 0, rates: [0, 0] } as const;
  const { job } = await writeJob({
    settings,
    data,
    start: adapter,
    baseFolder: baseFolder(),
    workFolder: cacheDir,
  });
  const trainer: { tokens: number[]; probabilities: number[][] }[] = execFileSync(
    pythonPath(),
    ["-m", "trainer", "predict", job],
    { cwd: TRAINING_FOLDER, encoding: "utf8" },
  )
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  const path = ggufPath(modelOfAdapter(adapter), cacheDir);
  const engine = await ChildEngine.start(
    { path, gpu: false, contextSize: 2048, preparedChats: 1, threads: 1, flashAttention: undefined },
    signal,
  );
  onTestFinished(() => engine.dispose());
  const tokens: (number | undefined)[] = [];
  const probabilities: number[] = [];
  for (const { state, question } of data.flatMap(({ examples }) => examples)) {
    const addUsage: ProviderRequest["addUsage"] = ({ inputTokens }) => void tokens.push(inputTokens);
    const request = { state, questions: [question], signal, addUsage, debug() {}, extendTimeLimit() {} };
    const [reading] = await claimReadout(engine, SETTINGS.adapter.prompt).answer(
      request as unknown as ProviderRequest,
    );
    const { probability, probabilities: each = {} } = reading as {
      probability?: number;
      probabilities?: Record<string, number>;
    };
    probabilities.push(...(probability === undefined ? Object.values(each) : [probability, 1 - probability]));
  }

  expect(tokens).toEqual(trainer.flatMap((chat) => chat.tokens));
  const gaps = trainer
    .flatMap((chat) => chat.probabilities.flat())
    .map((p, index) => Math.abs(p - (probabilities[index] as number)));
  // Q8_0 rounds every weight, which shows most where the model is unsure.
  expect(Math.max(...gaps)).toBeLessThan(0.12);
  expect(gaps.reduce((sum, gap) => sum + gap) / gaps.length).toBeLessThan(0.02);
});
