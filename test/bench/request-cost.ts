// The cost of one request through yeanay, beside the official SDK's and a bare fetch, on the same loopback server.

import { noul, TypeSafeClient } from "@typesafe-ai/sdk";
import { typesafe } from "@yeanay/typesafe";
import { DecisionClient } from "yeanay";
import { chatOf } from "../support/fake-servers";
import { serverProcess } from "../support/server-process";
import { median } from "./median";

const WARM_UP_ROUNDS = 30;
const ROUNDS = 41;
const REQUESTS = 25;

async function measure(request: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  for (let sent = 0; sent < REQUESTS; sent++) await request();
  return (performance.now() - startedAt) / REQUESTS;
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
  const body = JSON.stringify({
    state: { recent_messages: messages },
    questions: Object.fromEntries(statements.map(([id, text]) => [id, noul(text)])),
  });
  const bare = async (): Promise<unknown> =>
    (await fetch(`${baseUrl}/v1/systemone`, { method: "POST", body })).json();
  // They take turns, so that a busy moment of the machine hits all.
  const rounds: Record<"bare" | "sdk" | "yeanay", number>[] = [];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++)
    rounds.push({ bare: await measure(bare), sdk: await measure(theirs), yeanay: await measure(ours) });
  rounds.splice(0, WARM_UP_ROUNDS);
  rows.push({
    statements: count,
    "SDK, ms": roundedMedian(rounds.map(({ sdk }) => sdk)),
    "yeanay, ms": roundedMedian(rounds.map(({ yeanay }) => yeanay)),
    "over a bare fetch, ms": roundedMedian(rounds.map(({ bare, yeanay }) => yeanay - bare)),
  });
}
stop();
console.table(rows);
