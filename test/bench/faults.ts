// Several tenants on one client, and a server that fails in every way. npm run bench:faults -- [CALLS]
import { monitorEventLoopDelay } from "node:perf_hooks";
import { faultRun } from "../support/fault-run";
import { serverProcess } from "../support/server-process";

const SEED = 20_261_226;

const server = await serverProcess(SEED);
const stalls = monitorEventLoopDelay();
stalls.enable();
const calls = Number(process.argv[2] ?? 10_000);
const heapMb = (): number => (globalThis.gc?.() ?? 0) + process.memoryUsage().heapUsed / 1e6;
const before = heapMb();
const outcomes = await faultRun({ baseUrl: server.baseUrl, seed: SEED, calls, callers: 64, tenants: 12 });
stalls.disable();
server.stop();
const mixedUp = outcomes.filter(({ answers, expected }) =>
  answers.some(
    ({ probability, reason }, at) =>
      reason === "unauthorized" || Math.abs((probability ?? Number.NaN) - (expected[at] as number)) > 1e-9,
  ),
);
console.log(`Calls with another's answer or key: ${mixedUp.length}.`);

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
console.log(`Past it: median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, worst ${at(1)} ms.`);
// On a busy machine any timer is this late, ours or not.
console.log(`The event loop's longest stall: ${(stalls.max / 1e6).toFixed(1)} ms.`);
outcomes.length = 0;
console.log(`The heap grew by ${(heapMb() - before).toFixed(1)} MB.`);
