/**
 * The wait before a reply: yeanay beside node-llama-cpp's decide() and a plain reference, turn about.
 * npm run bench -- [DATA_FOLDER] [--only long-form:8] [--turns N] [--depth N] [--models NAME,NAME:wasm] [--peers decide,reference]
 */

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { readChatFile } from "../../src/cli/chat-flags";
import { PEER_VERSION } from "./baselines/peer-engine";
import { median } from "./median";
import type { Heat, HeatResult, Start } from "./wait-contestant";

const {
  values: flags,
  positionals: [data = "../shared/data"],
} = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", default: "long-form:8,short-form:8,long-form:32,short-form:tools" },
    turns: { type: "string", default: "5" },
    depth: { type: "string", default: "5" },
    models: { type: "string", default: "yeanay-multi,yeanay-360m" },
    peers: { type: "string", default: "decide" },
  },
});
const depth = Number(flags.depth);
const PEERS_MODEL = "smollm2-360m";
const TOKENS_A_POST = 250;

interface Row {
  readonly label: string;
  readonly contestant: ChildProcess;
  readonly start: Start;
}

async function launch(...args: string[]): Promise<ChildProcess> {
  const env = { ...process.env, CONTEXT_SIZE: String(Math.max(4_096, depth * TOKENS_A_POST)) };
  const child = fork(new URL("wait-contestant.ts", import.meta.url), args, { env });
  child.on("exit", (code) => code && process.exit(code));
  await once(child, "message");
  return child;
}

/** "tools" is one choice among 50 described options. */
function turnNamed(name: string): Heat["turn"] {
  if (name !== "tools") return JSON.parse(readFileSync(join(data, "turns", `${name}.json`), "utf8"));
  const tools = ["list", "create", "update", "delete", "share"].flatMap((verb) =>
    "file note event contact task invoice ticket photo playlist alarm"
      .split(" ")
      .map((thing) => [`${verb}_${thing}`, `Lets the user ${verb} a ${thing} in their account`]),
  );
  return { statements: [], choices: [{ subject: "The tool to call", options: Object.fromEntries(tools) }] };
}

async function race(scenario: string, rows: readonly Row[]): Promise<HeatResult[][]> {
  const [chat, size = ""] = scenario.split(":");
  const played = (await readChatFile(join(data, "chats", `${chat}.jsonl`))).messages as Heat["messages"];
  const all = depth < played.length ? played : [...played, ...played, ...played];
  const ends = [...all.keys()].filter((index) => index >= depth - 1 && all[index]?.role === "user");
  const results = rows.map((): HeatResult[] => []);
  // The first turn is not counted: it stands for the chat so far.
  for (const [turn, end] of ends.slice(0, Number(flags.turns) + 1).entries()) {
    for (const [index, { contestant, start }] of rows.entries()) {
      // Each row's window opens differently, or it would find the one that was read for another row.
      const messages = all
        .slice(end + 1 - depth, end + 1)
        .map((message, at) =>
          at ? message : { ...message, content: `(${size} ${index}) ${message.content}` },
        );
      contestant.send({ messages, turn: turnNamed(size), start, depth } satisfies Heat);
      const [result] = await once(contestant, "message");
      if (turn > 0) results[index]?.push(result);
    }
  }
  return results;
}

function tabulate(rows: readonly Row[], results: HeatResult[][]): Record<string, unknown>[] {
  return rows.map(({ label }, index) => {
    const heats = results[index] ?? [];
    // Turn by turn, since the machine's speed drifts.
    const ratios = heats.map(({ waitMs }, turn) => (results[0]?.[turn]?.waitMs ?? 0) / waitMs);
    return {
      method: label,
      "wait, ms": Number(median(heats.map(({ waitMs }) => waitMs)).toFixed(1)),
      "times shorter than the first": Number(median(ratios).toFixed(1)),
      "tokens read": median(heats.map(({ tokens }) => tokens)),
      "peak MB": Math.round(Math.max(...heats.map(({ peakBytes }) => peakBytes)) / 1e6),
    };
  });
}

console.log(
  `${cpus()[0]?.model}, ${availableParallelism()} cores; the peers run ${PEERS_MODEL} on node-llama-cpp ${PEER_VERSION}.`,
);
const rows: Row[] = [];
for (const peer of flags.peers.split(",").filter(Boolean))
  rows.push({ label: peer, contestant: await launch(peer, PEERS_MODEL), start: "cold" });
for (const model of flags.models.split(",")) {
  const contestant = await launch("yeanay", ...model.split(":"));
  for (const start of ["cold", "prepared", "paused"] as const)
    rows.push({ label: `${model}, ${start}`, contestant, start });
}
for (const scenario of flags.only.split(",")) {
  const results = await race(scenario, rows);
  console.log(`\n${scenario}, median of ${flags.turns} turns`);
  console.table(tabulate(rows, results));
}
for (const contestant of new Set(rows.map((row) => row.contestant))) contestant.disconnect();
