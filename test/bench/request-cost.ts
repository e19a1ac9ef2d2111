// The cost of one request through yeanay, against the official SDK's, on the same loopback server.

import { noul, TypeSafeClient } from "@typesafe-ai/sdk";
import { typesafe } from "@yeanay/typesafe";
import { DecisionClient } from "yeanay";
import { chatOf } from "../support/fake-servers";
import { serverProcess } from "../support/server-process";
import { median } from "./median";

const WARM_UP_ROUNDS = 30;
const ROUNDS = 41;
const REQUESTS = 25;

interface Cost {
  readonly wall: number;
  readonly cpu: number;
}

async function measure(request: () => Promise<unknown>): Promise<Cost> {
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  for (let sent = 0; sent < REQUESTS; sent++) await request();
  const { user, system } = process.cpuUsage(cpuBefore);
  return { wall: (performance.now() - startedAt) / REQUESTS, cpu: (user + system) / 1000 / REQUESTS };
}

function roundedMedian(values: number[]): number {
  return Number(median(values).toFixed(2));
}

const { baseUrl, stop } = await serverProcess();
const sdk = new TypeSafeClient({ baseURL: baseUrl, apiKey: "key" });
const client = new DecisionClient({ provider: typesafe({ baseUrl, apiKey: "key" }) });
const messages = chatOf(1_000);
const rows: object[] = [];

for (const count of [1, 8, 32]) {
  const statements = Array.from(
    { length: count },
    (_, at) => [`q${at}`, `Boat ${at} is named in the latest message.`] as const,
  );
  const theirs = (): Promise<unknown> =>
    sdk.systemOne({
      state: { recent_messages: messages },
      questions: Object.fromEntries(statements.map(([id, text]) => [id, noul(text)])),
    });
  const ours = async (): Promise<void> => {
    const { q0 } = await client.decide(Object.fromEntries(statements), { messages });
    if (q0?.status !== "answered") throw new Error(q0?.message);
  };
  // The two take turns, so that a busy moment of the machine hits both.
  const rounds: { sdk: Cost; yeanay: Cost }[] = [];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++)
    rounds.push({ sdk: await measure(theirs), yeanay: await measure(ours) });
  rounds.splice(0, WARM_UP_ROUNDS);
  rows.push({
    statements: count,
    "SDK, ms": roundedMedian(rounds.map(({ sdk }) => sdk.wall)),
    "yeanay, ms": roundedMedian(rounds.map(({ yeanay }) => yeanay.wall)),
    "time ratio": roundedMedian(rounds.map(({ sdk, yeanay }) => yeanay.wall / sdk.wall)),
    "CPU ratio": roundedMedian(rounds.map(({ sdk, yeanay }) => yeanay.cpu / sdk.cpu)),
  });
}
stop();
console.table(rows);
console.log("Target: a ratio of at most 1.2.");
