// How long past its time limit, deadline or cancellation a call returns, on a server that fails in every way.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { faultRun } from "../support/fault-run";
import { serverProcess } from "../support/server-process";

const SEED = 20_261_226;
const TARGET_MS = 100;

const server = await serverProcess(SEED);
const stalls = monitorEventLoopDelay();
stalls.enable();
const outcomes = await faultRun({ baseUrl: server.baseUrl, seed: SEED, calls: 10_000, callers: 16 });
server.stop();

const counts: Record<string, number> = {};
for (const { reason = "answered" } of outcomes.flatMap(({ answers }) => answers))
  counts[reason] = (counts[reason] ?? 0) + 1;
console.table(counts);

const late = outcomes
  .map(({ lateMs }) => lateMs)
  .filter((ms) => ms > 0)
  .sort((a, b) => a - b);
const at = (share: number): string => (late[Math.floor((late.length - 1) * share)] ?? 0).toFixed(1);
console.log(`${late.length} of ${outcomes.length} calls ran to their limit or were cancelled.`);
console.log(
  `Past it: median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, worst ${at(1)} ms (target ${TARGET_MS} ms).`,
);
// On a busy machine any timer is this late, ours or not.
console.log(`The event loop's longest stall: ${(stalls.max / 1e6).toFixed(1)} ms.`);
