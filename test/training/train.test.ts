import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { AnsweredChoice } from "yeanay";
import { MDEBERTA } from "../../providers/builtin/src/catalogue/base-models";
import { Tokenizer, vocabularyIn } from "../../providers/builtin/src/encoder/text/tokenizer";
import { downloadBase } from "../../providers/builtin/src/install/install-converted";
import { askAll } from "../../training/src/ask";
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

const python = (args: string[], input?: string) =>
  execFileSync(pythonPath(), args, { cwd: TRAINING_FOLDER, encoding: "utf8", input });

beforeAll(async () => {
  await downloadBase(MDEBERTA, baseFolder(), { fetch, signal, onProgress: () => {} });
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
      .filter((line) => line.includes('"statements"') && line.length < 1_000)
      .slice(0, 30)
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

test.each(["native", "wasm"] as const)("the %s engine gives the trainer's probabilities", async (runtime) => {
  const subjects = [
    "long-posts",
    "table-talk",
    "presence",
    "described-options",
    "scores",
    "documents",
    "tool-use",
    "russian",
  ];
  const all = await readData(join(TRAINING_FOLDER, "data/test"));
  const data = subjects.flatMap((wanted) => all.find(({ subject }) => subject === wanted) ?? []);
  const examples = data.flatMap((chat) => chat.examples);
  const settings = { ...SETTINGS, precision: "float32", steps: 0, rate: 0, chatsAStep: 2 } as const;
  const { job } = await writeJob({
    settings,
    data,
    start: adapter,
    baseFolder: baseFolder(),
    workFolder: cacheDir,
  });
  const trainer: number[][] = python(["-m", "trainer", "predict", job])
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line));

  const results = await askAll(
    builtinClient({ adapter, cacheDir, runtime }),
    examples.map((one) => ({ subject: "", examples: [one] })),
  );
  const engine = results.map(({ answer }) => {
    if ("rawProbability" in answer) return [answer.rawProbability];
    // A score is not calibrated, and so has no raw probabilities.
    const { rawProbabilities, probabilities } = answer as AnsweredChoice;
    return Object.values<number>(rawProbabilities ?? probabilities);
  });
  const gaps = engine.map((each, at) =>
    Math.max(...each.map((p, index) => Math.abs(p - (trainer[at]?.[index] as number)))),
  );
  expect([data.length, gaps.length]).toEqual([subjects.length, examples.length]);
  // Rounding to 8 bits shows most where the model is unsure.
  expect(Math.max(...gaps)).toBeLessThan(0.2);
  expect(gaps.reduce((sum, gap) => sum + gap) / gaps.length).toBeLessThan(0.025);
});

test("our tokenizer cuts text in many languages as the base's own does", async () => {
  const path = join(baseFolder(), "tokenizer.json");
  const texts = (await readData(join(TRAINING_FOLDER, "data/test"))).flatMap(({ examples: [first] }) =>
    first?.state.kind === "chat" ? first.state.messages.map(({ content }) => content) : [],
  );
  const script = `import json, sys, tokenizers
t = tokenizers.Tokenizer.from_file(sys.argv[1]); t.no_truncation()
print(json.dumps([t.encode(text, add_special_tokens=False).ids for text in json.load(sys.stdin)]))`;
  const theirs: number[][] = JSON.parse(python(["-c", script, path], JSON.stringify(texts)));
  const ours = new Tokenizer(vocabularyIn(readFileSync(path, "utf8")));
  // Where it knows no token it gives [UNK], and we the bytes.
  const differing = texts.filter(
    (text, at) => !theirs[at]?.includes(3) && `${ours.encode(text)}` !== `${theirs[at]}`,
  );
  expect(texts.length).toBeGreaterThan(1_000);
  expect(differing).toEqual([]);
});
