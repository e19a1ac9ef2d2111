// 200 chats at 1, 2 and 10 times a loopback server's capacity. npm run bench:load
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { systemOne } from "@yeanay/systemone";
import pLimit from "p-limit";
import { DecisionClient, type Message } from "yeanay";
import { systemOneReply } from "../support/fake-servers";
import { listen, sendJson } from "../support/loopback";
import { median } from "./median";

const CHATS = 200;
const SLOTS = 4;
const SERVICE_MS = 50;
const CAPACITY = (SLOTS * 1000) / SERVICE_MS;
const DEADLINE_MS = 1_000;
const RUN_MS = 20_000;
const QUARTERS = [0, 1, 2, 3];

async function measure(baseUrl: string, load: number, concurrency: number): Promise<object> {
  const client = new DecisionClient({
    provider: systemOne({ baseUrl, concurrency }),
    deadlineMs: DEADLINE_MS,
  });
  await client.ready();
  const startedAt = performance.now();
  const periodMs = (CHATS * 1000) / (CAPACITY * load);
  const ends: { chat: number; at: number; waitMs: number; answered: boolean }[] = [];
  // No chatId, and a fixed rhythm: the hardest case for sharing fairly.
  const play = async (_: unknown, chat: number): Promise<void> => {
    const messages: Message[] = [];
    const calls: Promise<unknown>[] = [];
    for (let due = (chat / CHATS) * periodMs; due < RUN_MS; due += periodMs) {
      await sleep(startedAt + due - performance.now());
      messages.push({ role: "user", content: `Chat ${chat}, message ${messages.length}.` });
      const askedAt = performance.now();
      const asking = client.ask("A fight starts.", { messages }).then(({ status }) => {
        const now = performance.now();
        ends.push({ chat, at: now - startedAt, waitMs: now - askedAt, answered: status === "answered" });
      });
      calls.push(asking);
    }
    await Promise.all(calls);
  };
  await Promise.all(Array.from({ length: CHATS }, play));
  await client.dispose();
  const answered = ends.filter((end) => end.answered);
  const perChat = Array.from(
    { length: CHATS },
    (_, chat) => answered.filter((end) => end.chat === chat).length,
  );
  const share = (quarter: number): number =>
    Math.round(
      (100 * answered.filter(({ at }) => Math.floor((4 * at) / RUN_MS) === quarter).length) /
        ((CAPACITY * RUN_MS) / 4000),
    );
  const refusals = ends.flatMap(({ answered, waitMs }) => (answered ? [] : waitMs));
  return {
    load,
    concurrency,
    "% of capacity, by quarter": QUARTERS.map(share).join(" "),
    "answers a chat": `${Math.min(...perChat)}-${Math.max(...perChat)}`,
    "median refusal, ms": Math.round(median(refusals)),
    "worst ms past deadline": Math.round(Math.max(0, ...ends.map(({ waitMs }) => waitMs - DEADLINE_MS))),
  };
}

if (process.send) {
  // Like most model servers, it queues what it has no slot for, and finishes work that nobody waits for.
  const slots = pLimit(SLOTS);
  const server = await listen(async (body, response) => {
    if (body) await slots(() => sleep(SERVICE_MS));
    sendJson(response, body ? systemOneReply(JSON.parse(body)) : {});
  });
  process.on("disconnect", () => process.exit()).send?.(server.baseUrl);
} else {
  const child = fork(process.argv[1] as string);
  const [baseUrl] = await once(child, "message");
  const rows: object[] = [];
  // The last row lets far more through than the server can answer in time.
  for (const [load, concurrency] of [
    [1, SLOTS],
    [2, SLOTS],
    [10, SLOTS],
    [2, 32 * SLOTS],
  ] as const)
    rows.push(await measure(baseUrl, load, concurrency));
  child.disconnect();
  console.log(`${CHATS} chats; the server answers ${CAPACITY} a second; the deadline is ${DEADLINE_MS} ms.`);
  console.table(rows);
}
