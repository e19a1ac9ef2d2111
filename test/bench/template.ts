import { cpus } from "node:os";
import { compile, DecisionClient, type Message, type TemplateInput } from "yeanay";
import { defineProvider } from "yeanay/provider";

const STATEMENTS = 32;
const ROUNDS = 200;
const ROUND_MS = 3;

const statement = (index: number): string => `{{char}} does thing ${index} in the latest message.`;
const prose = (char: string, user: string): string =>
  `Write the next reply as ${char}, in the voice that the card describes, and leave every choice to ${user}. ${"Keep the scene moving and the details concrete. ".repeat(6)}\n`;

/** 50 KB for each `scale`, with the same 32 statements. */
function preset(scale: number): string {
  const text = prose("{{char}}", "{{user}}");
  const block = (index: number): string =>
    `{{#if decision:"${statement(index)}"}}- ${text}{{else}}+ ${text}{{/if}}.`;
  return Array.from(
    { length: STATEMENTS * scale },
    (_, index) => text + text + block(index % STATEMENTS),
  ).join("");
}

const chat = (length: number): Message[] =>
  Array.from({ length }, (_, index) => ({
    role: index % 2 ? "user" : "assistant",
    content: `${index % 100}. ${"The road bends north past the mill. ".repeat(8)}`,
  }));

let requests = 0;
const client = new DecisionClient({
  char: "Mira",
  user: "Sam",
  provider: defineProvider({
    id: "bench",
    answer({ questions }) {
      requests++;
      return questions.map((_, index) => ({ probability: index % 2 }));
    },
  }),
});

const instant = defineProvider({
  id: "instant",
  answer: ({ questions }) => questions.map(() => ({ probability: 1 })),
});

/** A whole turn: made, planned, looked up in the cache and rendered. */
const turnOf = (template: TemplateInput, messages: Message[]) => (): Promise<string> =>
  client.turn({ messages }).render(template);

const [source, bigSource] = [preset(1), preset(10)];
const short = chat(100);

const cases = {
  "turn, 50 KB": turnOf(compile(source), short),
  "turn, 50 KB as a string": turnOf(source, short),
  "turn, 50 KB, nothing cached": () =>
    client
      .turn({
        messages: [...short.slice(-4), { role: "user", content: `${Math.random()}` }],
        provider: instant,
      })
      .render(source),
  "turn, 500 KB": turnOf(compile(bigSource), short),
  "turn, 50 KB, 100,000 messages": turnOf(compile(source), chat(100_000)),
  "compile, 50 KB": () => compile(source),
  "compile, 500 KB": () => compile(bigSource),
};
type Name = keyof typeof cases;

// Many short rounds in shuffled order, of which the lower quartile counts: other programs only ever add time.
const samples = new Map<string, number[]>();
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, run] of Object.entries(cases).sort(() => Math.random() - 0.5)) {
    // Untimed, so that no case pays for the processor caches that the one before it emptied.
    await run();
    const startedAt = performance.now();
    let runs = 0;
    for (; performance.now() - startedAt < ROUND_MS; runs++) await run();
    samples.set(name, [...(samples.get(name) ?? []), (performance.now() - startedAt) / runs]);
  }
}
if (requests !== 1) throw new Error("The statements were not cached.");

const ms = (name: string): number => samples.get(name)?.toSorted((a, b) => a - b)[ROUNDS >> 2] ?? Number.NaN;
const ratio = (a: Name, b: Name, goal: string): void =>
  console.log(`${a} / ${b}: ${(ms(a) / ms(b)).toFixed(2)} (goal: ${goal})`);

console.log(`Node ${process.version}, ${cpus()[0]?.model}; preset of ${source.length} characters`);
for (const name of Object.keys(cases)) console.log(`${name.padEnd(32)}${ms(name).toFixed(3)} ms`);
ratio("turn, 500 KB", "turn, 50 KB", "at most about 10");
ratio("compile, 500 KB", "compile, 50 KB", "about 10");
ratio("turn, 50 KB, 100,000 messages", "turn, 50 KB", "about 1");
