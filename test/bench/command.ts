// How long the built `yeanay` command takes from start to exit, on small and large inputs.
// Usage: npm run bench:command -- [chat.jsonl]
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readChat } from "yeanay/features";
import { prose, worldInfo } from "../support/content";
import { median } from "./median";

const ROUNDS = 7;
const TEMPLATE = "examples/demo/template.txt";
const chat = process.argv[2] ?? "examples/demo/chat.jsonl";
const { messages } = readChat(readFileSync(chat));
const folder = mkdtempSync(join(tmpdir(), "yeanay-bench-"));

function save(name: string, content: unknown): string {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

const longChat = save(
  "chat.json",
  Array.from({ length: 10_000 }, (_, at) => messages[at % messages.length]),
);
const book = save(
  "book.json",
  worldInfo(Array.from({ length: 5_000 }, (_, at) => ({ key: [`key${at}`], content: prose(at) }))),
);

const yeanay = (...args: string[]): string[] => ["dist/cli.js", ...args];
const ask = (model: string): string[] =>
  yeanay("ask", "A fight starts.", "--chat", chat, "--model", model, "--download");
const RUNS: Record<string, string[]> = {
  "Node alone": ["--eval", "0"],
  "--version": yeanay("--version"),
  "lint, a template": yeanay("lint", TEMPLATE),
  "lint, 5,000 entries": yeanay("lint", book),
  "explain, a template": yeanay("explain", TEMPLATE, "--chat", chat, "--provider", "none"),
  "explain, 5,000 entries": yeanay("explain", book, "--chat", chat, "--provider", "none"),
  "explain, 10,000 messages": yeanay("explain", TEMPLATE, "--chat", longChat, "--provider", "none"),
  "ask, yeanay-multi": ask("yeanay-multi"),
  "ask, yeanay-360m": ask("yeanay-360m"),
};

function timeOf(args: string[]): number {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"] });
  // 1 is a no.
  if (status !== 0 && status !== 1) throw new Error(`${args.join(" ")} failed: ${stderr}`);
  return performance.now() - start;
}

// Turn about, so that a noisy computer slows all alike.
const rounds = Array.from({ length: ROUNDS }, () => Object.values(RUNS).map(timeOf));
rmSync(folder, { recursive: true });
console.table(
  Object.keys(RUNS).map((command, at) => ({
    command,
    ms: Math.round(median(rounds.flatMap((times) => times[at] ?? []))),
  })),
);
