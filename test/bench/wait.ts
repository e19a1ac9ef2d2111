/**
 * The wait before a reply: yeanay beside the two baselines, on one model and engine, turn about.
 * npm run bench -- [DATA_FOLDER] [--only long-form:8] [--turns N] [--model NAME]
 */

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { DEFAULT_MODEL, type GgufModelName } from "../../providers/builtin/src/gguf-catalogue";
import { readChat } from "../../src/cli/read-chat";
import { installedModelPath } from "../support/real-model";
import { loadOnPeerEngine, PEER_VERSION } from "./baselines/peer-engine";
import { median } from "./median";
import type { Heat, HeatResult, Method, Start } from "./wait-contestant";

const {
  values: flags,
  positionals: [data = "../shared/data"],
} = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", default: "long-form:8,short-form:8,long-form:32" },
    turns: { type: "string", default: "5" },
    model: { type: "string", default: "smollm2-360m" },
  },
});
const model = flags.model as GgufModelName;

interface Row {
  readonly label: string;
  readonly contestant: ChildProcess;
  readonly start: Start;
}

async function launch(method: Method, name: GgufModelName): Promise<ChildProcess> {
  const child = fork(new URL("wait-contestant.ts", import.meta.url), [method, name]);
  child.on("exit", (code) => code && process.exit(code));
  await once(child, "message");
  return child;
}

async function yeanayRows(name: GgufModelName): Promise<Row[]> {
  const contestant = await launch("yeanay", name);
  return (["cold", "prepared", "draft"] as const).map((start) => ({
    label: `yeanay on ${name}, ${start}`,
    contestant,
    start,
  }));
}

/** The engine at its best: one long text in one call. */
async function tokensPerSecond(): Promise<number> {
  const { model: loaded } = await loadOnPeerEngine(await installedModelPath(model));
  const sequence = (await loaded.createContext({ contextSize: 1024, flashAttention: true })).getSequence();
  const tokens = loaded
    .tokenize("The rain had stopped by the time they reached the bridge. ".repeat(60))
    .slice(0, 512);
  await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(0, 8));
  const startedAt = performance.now();
  await sequence.evaluateWithoutGeneratingNewTokens(tokens);
  const speed = (1000 * tokens.length) / (performance.now() - startedAt);
  await loaded.dispose();
  return speed;
}

async function race(scenario: string, rows: readonly Row[]): Promise<HeatResult[][]> {
  const [chat, size] = scenario.split(":");
  const messages = (await readChat(join(data, "chats", `${chat}.jsonl`))).messages as Heat["messages"];
  const turn = JSON.parse(readFileSync(join(data, "turns", `${size}.json`), "utf8"));
  const ends = [...messages.keys()].filter((index) => index >= 4 && messages[index]?.role === "user");
  const results = rows.map((): HeatResult[] => []);
  for (const end of ends.slice(0, Number(flags.turns))) {
    for (const [index, { contestant, start }] of rows.entries()) {
      contestant.send({ messages: messages.slice(0, end + 1), turn, start } satisfies Heat);
      results[index]?.push((await once(contestant, "message"))[0]);
    }
  }
  return results;
}

/** Turn by turn, since the machine's speed drifts. */
function timesFaster(heats: readonly HeatResult[], than: readonly HeatResult[]): string {
  return median(heats.map(({ waitMs }, turn) => (than[turn]?.waitMs ?? 0) / waitMs)).toFixed(2);
}

function tabulate(rows: readonly Row[], results: HeatResult[][], speed: number): Record<string, unknown>[] {
  const waits = results.map((heats) => median(heats.map(({ waitMs }) => waitMs)));
  const baseline = results[(waits[0] ?? 0) < (waits[1] ?? 0) ? 0 : 1] ?? [];
  return rows.map(({ label, contestant }, index) => {
    const heats = results[index] ?? [];
    const cold = results[rows.findIndex((row) => row.contestant === contestant)] ?? [];
    const tokens = median(heats.map((heat) => heat.tokens));
    const drifts = heats.flatMap(({ probabilities }, turn) =>
      probabilities.map((p, at) => Math.abs(p - (cold[turn]?.probabilities[at] ?? 0))),
    );
    return {
      method: label,
      "wait, s": ((waits[index] ?? 0) / 1000).toFixed(2),
      "times faster": timesFaster(heats, baseline),
      "than decide()": timesFaster(heats, results[1] ?? []),
      tokens,
      // The speed was measured on `model`, and the default model has fewer layers.
      "limit, s": label.includes(DEFAULT_MODEL) && model !== DEFAULT_MODEL ? "" : (tokens / speed).toFixed(2),
      "peak MB": Math.round(Math.max(...heats.map(({ peakBytes }) => peakBytes)) / 1e6),
      "largest change": Math.max(...drifts).toFixed(3),
    };
  });
}

const speed = await tokensPerSecond();
console.log(
  `${cpus()[0]?.model}, ${availableParallelism()} cores; node-llama-cpp ${PEER_VERSION} reads ${speed.toFixed(0)} tokens/s of ${model}.`,
);
const rows: Row[] = [
  { label: "reference", contestant: await launch("reference", model), start: "cold" },
  { label: "decide()", contestant: await launch("decide", model), start: "cold" },
  ...(await yeanayRows(model)),
  ...(await yeanayRows(DEFAULT_MODEL)),
];
for (const scenario of flags.only.split(",")) {
  const results = await race(scenario, rows);
  console.log(`\n${scenario}, median of ${flags.turns} turns`);
  console.table(tabulate(rows, results, speed));
}
for (const contestant of new Set(rows.map((row) => row.contestant))) contestant.disconnect();
