// Decisions a second and memory for bulk work: through the library, and through `yeanay serve` with the same model.
// Usage: npm run bench:bulk -- [model] [sizes...]
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { builtin } from "@yeanay/builtin";
import { systemOne } from "@yeanay/systemone";
import { DecisionClient } from "yeanay";
import { readChat } from "yeanay/features";
import { startServe } from "../support/serve";

const [model = "yeanay-multi", ...given] = process.argv.slice(2);
const sizes = given.length > 0 ? given.map(Number) : [1_000, 10_000];
const QUESTIONS = { question: "The text asks a question.", fight: "A fight starts." };
const { messages } = readChat(readFileSync("examples/demo/chat.jsonl"));
const SLICE = 250;
let serial = 0;

/** No two are alike, so nothing is read from a cache. */
function* items(count: number): Generator<string> {
  for (let at = 0; at < count; at++) yield `Post ${serial++}. ${messages[at % messages.length]?.content}`;
}

/** In MB. */
function residentMb(pid: number | undefined): number {
  return Math.round(Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`], { encoding: "utf8" })) / 1024);
}

const server = await startServe("--model", model, "--download");
await using library = new DecisionClient({ provider: builtin({ model }) });
await using remote = new DecisionClient({
  provider: systemOne({ baseUrl: server.url, apiKey: "key", concurrency: 2 }),
});
const ways = { library, server: remote };

/** One run through one client, which is timed a slice at a time. */
function startRun(through: string, client: DecisionClient, size: number) {
  const results = client.decideEach(items(size), QUESTIONS);
  let [answered, ms] = [0, 0];
  return {
    async slice(): Promise<void> {
      const start = performance.now();
      for (let taken = 0; taken < SLICE; taken++) {
        const { value } = await results.next();
        answered += Object.values(value?.answers ?? {}).filter(({ status }) => status === "answered").length;
      }
      ms += performance.now() - start;
    },
    row: () => ({
      through,
      items: size,
      lost: 2 * size - answered,
      "decisions/s": Math.round((1000 * answered) / ms),
      "caller's heap, MB": +(process.memoryUsage().heapUsed / 2 ** 20).toFixed(1),
      "resident without the model's process, MB": residentMb(
        client === library ? process.pid : server.process.pid,
      ),
    }),
  };
}

const rows = [];
for (const size of [SLICE, ...sizes]) {
  // Turn about, so that a noisy computer slows both alike.
  const runs = Object.entries(ways).map(([through, client]) => startRun(through, client, size));
  for (let done = 0; done < size; done += SLICE) for (const run of runs) await run.slice();
  globalThis.gc?.();
  rows.push(...runs.map((run) => run.row()));
}
await server.stop();
console.table(rows.slice(2));
