import { execFileSync } from "node:child_process";
import { type BuiltinOptions, builtin } from "@yeanay/builtin";
import { onTestFinished } from "vitest";
import { type ClientOptions, DecisionClient } from "yeanay";

/** A client on the built-in provider that is disposed of after the test. */
export function builtinClient(options: BuiltinOptions, clientOptions: ClientOptions = {}): DecisionClient {
  const provider = builtin({ gpu: false, threads: 1, timeLimitMs: 30_000, ...options });
  const client = new DecisionClient({ provider, ...clientOptions });
  onTestFinished(() => client.dispose());
  return client;
}

/** The engine processes that `parent` has started. */
export function enginePids(parent = process.pid): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).split("\n");
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, ppid, ...args]) => Number(ppid) === parent && args.at(-1)?.endsWith("engine.js"))
    .map(([pid]) => Number(pid));
}
