// What a client holds after hostile or merely large input, and how time grows with it. npm run bench:memory
import { DecisionClient, type TurnOptions } from "yeanay";
import { type LoreEntry, scanLorebook } from "yeanay/features";
import { defineProvider } from "yeanay/provider";
import { oddsOf } from "../support/fake-servers";

const provider = defineProvider({
  id: "instant",
  answer: ({ questions }) => questions.map(() => ({ probability: 1 })),
});
const heapMb = (): number => (globalThis.gc?.() ?? 0) + process.memoryUsage().heapUsed / 1e6;
const said = (content: string): Pick<TurnOptions, "messages"> => ({ messages: [{ role: "user", content }] });
const entries = (count: number, entry: (at: number) => LoreEntry): LoreEntry[] =>
  Array.from({ length: count }, (_, at) => entry(at));

async function distinctPrompts(client: DecisionClient, length: number): Promise<void> {
  for (let turn = 0; turn < 1_900; turn++)
    await client
      .turn(said(`Turn ${turn}.`))
      .render(`${`${turn} `.padEnd(length, "x")}{{#if decision:"A fight starts in turn ${turn}."}}!{{/if}}`);
}

const crafted = Array.from({ length: 4_000 }, (_, at) => (oddsOf(at) < 0.5 ? "a" : "b")).join("");
const doubling = `{{setvar::a::xxxxxxxx}}${"{{setvar::a::{{a}}{{a}}}}".repeat(20)}{{a}}`;
const posts = "The wolves ran across the old bridge, and Mira drew her sword. ".repeat(70);

const CASES: Record<string, (client: DecisionClient) => Promise<unknown>> = {
  "1,900 turns, distinct 150 KB prompts": (client) => distinctPrompts(client, 150_000),
  "1,900 turns, distinct 100 KB prompts": (client) => distinctPrompts(client, 100_000),
  "150 regex keys on crafted text": (client) =>
    scanLorebook(client.turn(said(crafted)), {
      entries: entries(150, (at) => ({
        keys: [`/a[ab]{${13 + (at % 8)}}[c-${"defghijklmnopqrstuvw"[at >> 3]}]/`],
      })),
    }),
  "302 ordinary regex keys": (client) =>
    scanLorebook(client.turn(said(posts)), {
      entries: entries(302, (at) => ({ keys: [`/\\b(dragons?${at}|wyrm${at})\\b/i`] })),
    }),
  "70 entries of doubling variables": (client) =>
    scanLorebook(client.turn(said("Hi.")), {
      entries: entries(70, () => ({ constant: true, content: doubling })),
    }),
  "10,000 stacked accents": (client) =>
    scanLorebook(client.turn(said(`a${"\u0301\u0316".repeat(5_000)}`)), { entries: [{ keys: ["b"] }] }),
  "100,000 stacked accents": (client) =>
    scanLorebook(client.turn(said(`a${"\u0301\u0316".repeat(50_000)}`)), { entries: [{ keys: ["b"] }] }),
};

const rows: object[] = [];
for (const [name, run] of Object.entries(CASES)) {
  const before = heapMb();
  const client = new DecisionClient({ provider });
  const startedAt = performance.now();
  await run(client);
  rows.push({
    name,
    ms: Math.round(performance.now() - startedAt),
    "held, MB": Number((heapMb() - before).toFixed(1)),
  });
  await client.dispose();
}
console.table(rows);
