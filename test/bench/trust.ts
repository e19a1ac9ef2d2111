/**
 * Accuracy and calibration on labelled cases: yeanay beside the two baselines, on one model.
 * npm run bench:trust -- FOLDER_OR_FILE [--model NAME] [--methods reference,decide,yeanay] [--every N] [--keep FOLDER]
 *   [--fit] [--plot FILE.svg]
 */
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { builtin } from "@yeanay/builtin";
import { DecisionClient, type Provider } from "yeanay";
import {
  type CaseResult,
  calibrate,
  type Estimate,
  type Evaluation,
  evaluate,
  type LabelledCase,
  parseCases,
  rescore,
} from "yeanay/evaluation";
import {
  type ConvertedModelName,
  findConvertedModel,
} from "../../providers/builtin/src/catalogue/converted-models";
import { reportOn } from "../../src/evaluation/report";
import { installedModelPath } from "../support/real-model";
import { decideBaseline } from "./baselines/decide";
import { referenceBaseline } from "./baselines/reference";
import { reliabilityPlot } from "./reliability-plot";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "smollm2-1.7b" },
    methods: { type: "string", default: "reference,decide,yeanay" },
    every: { type: "string", default: "1" },
    threads: { type: "string" },
    // Prints the profile that fits yeanay's answers to these cases.
    fit: { type: "boolean" },
    plot: { type: "string" },
    // A run takes hours on a small CPU. Answers kept here are not asked again.
    keep: { type: "string" },
  },
});
const model = flags.model as ConvertedModelName;
const threads = flags.threads ? Number(flags.threads) : undefined;

const METHODS: Record<string, (path: string) => Provider | Promise<Provider>> = {
  reference: (path) => referenceBaseline(path, threads),
  decide: (path) => decideBaseline(path, threads),
  yeanay: () => builtin({ model, threads, profile: null, thinking: "off", timeLimitMs: 30_000 }),
};

function readCases(path: string): LabelledCase[] {
  const files = statSync(path).isDirectory()
    ? readdirSync(path)
        .filter((name) => name.endsWith(".jsonl"))
        .map((name) => join(path, name))
    : [path];
  return files.flatMap((file) =>
    parseCases(readFileSync(file, "utf8")).filter((_, index) => index % Number(flags.every) === 0),
  );
}

type Kept = [id: string | undefined, answer: CaseResult["answer"]];

function readKept(file: string): Map<Kept[0], Kept[1]> {
  mkdirSync(dirname(file), { recursive: true });
  const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  return new Map(lines.map((line): Kept => JSON.parse(line)).filter(([id]) => id));
}

async function run(method: string, cases: readonly LabelledCase[]): Promise<Evaluation> {
  const file =
    flags.keep && join(flags.keep, `${findConvertedModel(model)?.pinnedName ?? model}.${method}.jsonl`);
  const kept = file ? readKept(file) : undefined;
  let client: DecisionClient | undefined;
  const results: CaseResult[] = [];
  for (const labelled of cases) {
    let answer = kept?.get(labelled.id);
    if (!answer) {
      client ??= new DecisionClient({ provider: await METHODS[method]?.(await installedModelPath(model)) });
      ({ answer } = (await evaluate(client, [labelled])).results[0] as CaseResult);
      // Only the model's own failure to answer is a result; a stalled computer is not.
      if (answer.reason && answer.reason !== "no_verdict")
        throw new Error(`${labelled.id}: ${answer.message}`);
      if (file) appendFileSync(file, `${JSON.stringify([labelled.id, answer])}\n`);
    }
    results.push({ case: labelled, answer });
  }
  await client?.dispose();
  return reportOn(results);
}

function row(name: string, evaluation: Evaluation): Record<string, unknown> {
  const span = (estimate: Estimate | undefined): string =>
    estimate ? `${estimate.value.toFixed(3)} (${estimate.low.toFixed(2)}-${estimate.high.toFixed(2)})` : "";
  const tasks = Object.entries(evaluation.tasks).map(([task, { accuracy }]) => [
    task.slice(0, 9),
    Math.round(accuracy.value * 100),
  ]);
  return {
    method: name,
    accuracy: span(evaluation.accuracy),
    brier: span(evaluation.brier),
    "calibration error": span(evaluation.calibrationError),
    "of yes/no alone": span(
      reportOn(evaluation.results.filter((result) => !result.case.options)).calibrationError,
    ),
    "no verdict": evaluation.unanswered.no_verdict ?? 0,
    ...Object.fromEntries(tasks),
  };
}

const cases = positionals.flatMap(readCases);
if (cases.length === 0) throw new Error("Give a folder or file of labelled cases.");
const evaluations = new Map<string, Evaluation>();
for (const method of flags.methods.split(",")) {
  const evaluation = await run(method, cases);
  if (flags.fit) console.log(JSON.stringify(calibrate(evaluation, { model })));
  const profile = method === "yeanay" ? findConvertedModel(model)?.profile : undefined;
  evaluations.set(profile ? "yeanay, raw" : method, evaluation);
  if (profile) evaluations.set("yeanay, calibrated", rescore(evaluation, profile));
}
console.log(`${model}, ${cases.length} cases`);
console.table([...evaluations].map(([name, evaluation]) => row(name, evaluation)));
if (flags.plot) writeFileSync(flags.plot, reliabilityPlot(`${model}, ${cases.length} cases`, evaluations));
