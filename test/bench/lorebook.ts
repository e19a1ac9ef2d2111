/**
 * How a lorebook scan grows with its entries, and what share of a local turn's wait it takes.
 * npm run bench:lorebook -- [--wait-ms N] [--threads N]
 * Without --wait-ms, it times real turns on the built-in model, which must be installed.
 */

import { parseArgs } from "node:util";
import { builtin } from "@yeanay/builtin";
import { DecisionClient, type Message } from "yeanay";
import { type LoreEntry, scanLorebook } from "yeanay/features";
import { defineProvider } from "yeanay/provider";
import { median } from "./median";

const { values: flags } = parseArgs({
  options: { "wait-ms": { type: "string" }, threads: { type: "string" } },
});
const RUNS = 41;
const SYLLABLES = "ar bel cor dun el fen gal har ith jor kel lor mor nar oth pel ran sil tor ul".split(" ");
const PROSE =
  "The road climbs past the old mill, and the rain has not let up since noon. Nobody speaks of the night before. ";
const STATEMENTS = [
  "A fight starts in the latest message.",
  "The latest message moves the scene to a new place.",
  "Sam asks a question in the latest message.",
  "Someone is hurt in the latest message.",
  "Mira tells a lie in the latest message.",
  "A new character arrives in the latest message.",
  "Money changes hands in the latest message.",
  "Sam makes a promise in the latest message.",
];

/** A made-up name, different for each number below 160,000. */
function nameOf(number: number): string {
  return [1, 20, 400, 8_000].map((unit) => SYLLABLES[Math.floor(number / unit) % 20]).join("");
}

/** Three keys each. One entry in 10 has timers, one in 20 a Require, one in 100 a pattern, one in 250 a Trigger. */
function lorebook(size: number): LoreEntry[] {
  const entries = Array.from({ length: size }, (_, index) => ({
    id: `entry-${index}`,
    keys: [
      nameOf(index),
      `House ${nameOf(index + 50_000)}`,
      index % 100 === 7 ? `/the ${nameOf(index)}s?\\b/i` : `old ${nameOf(index + 100_000)}`,
    ],
    content: `${PROSE.repeat(2)}${index % 50 === 0 ? `See ${nameOf(index + 1)}.` : ""}`,
    order: (index * 37) % 200,
    ...(index % 10 === 0 && { sticky: 2, cooldown: 2 }),
    ...(index % 20 === 0 && { decisionMode: "require", decisionStatement: `${nameOf(index)} is present.` }),
    ...(index % 250 === 3 && { decisionMode: "trigger", decisionStatement: `Event ${index} happens.` }),
  }));
  // As from a file or a database.
  return JSON.parse(JSON.stringify(entries));
}

/** Replies of about 1,000 characters and user messages of about 200, which name ten of the first 500 entries. */
function chat(turn: number): Message[] {
  return [2, 9, 2, 9, 2].map((length, index) => ({
    role: index % 2 ? "assistant" : "user",
    content: `On day ${turn}, ${nameOf(index * 100)} meets ${nameOf(index * 100 + 50)}. ${PROSE.repeat(length)}`,
  }));
}

async function time(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** The quickest kind of local turn: eight statements, with all but the newest message read beforehand. */
async function localWaitMs(): Promise<number> {
  const threads = flags.threads ? Number(flags.threads) : undefined;
  const client = new DecisionClient({
    provider: builtin({ model: "yeanay-multi", threads, timeLimitMs: 30_000 }),
  });
  const { message } = await client.ready();
  if (message) throw new Error(`${message} Or pass --wait-ms.`);
  const template = STATEMENTS.map((statement) => `{{#if decision:"${statement}"}}x{{/if}}`).join("");
  const known = chat(0).slice(0, -1);
  const waits: number[] = [];
  for (let turn = 1; turn <= 3; turn++) {
    await client.prepare({ messages: known });
    waits.push(
      await time(() => client.turn({ messages: [...known, ...chat(turn).slice(-1)] }).render(template)),
    );
  }
  await client.dispose();
  return median(waits);
}

const instant = defineProvider({
  id: "instant",
  answer: ({ questions }) => questions.map(() => ({ probability: 1 })),
});
const client = new DecisionClient({ provider: instant });
const books = [500, 5_000].map((size) => ({
  entries: lorebook(size),
  cpuMs: [] as number[],
  times: [] as number[],
  active: 0,
}));
// In turns, so that both sizes meet the same noise.
for (let run = 0; run < RUNS; run++) {
  for (const book of books) {
    const turn = client.turn({ messages: chat(run) });
    const scan = async (): Promise<void> => {
      book.active = (
        await scanLorebook(turn, { entries: book.entries, recursiveScanning: true })
      ).active.length;
    };
    const before = process.cpuUsage();
    book.times.push(await time(scan));
    const { user, system } = process.cpuUsage(before);
    book.cpuMs.push((user + system) / 1_000);
  }
}
const [small, large] = books.map(({ times }) => median(times)) as [number, number];
console.table(
  books.map(({ entries, active, times, cpuMs }) => ({
    entries: entries.length,
    active,
    "median ms": +median(times).toFixed(2),
    "CPU ms": +median(cpuMs).toFixed(2),
  })),
);
console.log(`5,000 entries take ${(large / small).toFixed(1)} times as long as 500.`);
const waitMs = flags["wait-ms"] ? Number(flags["wait-ms"]) : await localWaitMs();
console.log(`That is ${((100 * large) / waitMs).toFixed(2)}% of a local turn's ${Math.round(waitMs)} ms.`);
