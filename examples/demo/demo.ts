/** Plays a chat turn by turn through yeanay-multi: npm run demo -- [CHAT] [TEMPLATE] [--turns N] [--model NAME] */
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { builtin } from "@yeanay/builtin";
import { type ClientEvents, compile, DecisionClient, type Snapshot, type StatementReport } from "yeanay";
import { readChatFile } from "../../src/cli/chat-flags";
import { readWith } from "../../src/cli/read-text";

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

function showProgress(client: DecisionClient): void {
  let shown = "";
  client.on("progress", ({ stage, name, done, total = done }) => {
    // A terminal gets one line that is rewritten; a log gets a line for each tenth.
    const step = process.stdout.isTTY ? 1 : 10;
    const line = `${stage} ${name}: ${Math.floor((100 * done) / total / step) * step}% of ${(total / 1e6).toFixed(1)} MB`;
    if (line !== shown)
      process.stdout.write(process.stdout.isTTY && done < total ? `${line}\r` : `${line}\n`);
    shown = line;
  });
}

function describe({ statement, status, yes, choice, probability, message }: StatementReport): string {
  if (probability === undefined) return `  ${status}: ${statement} ${message ?? ""}`;
  return `  ${probability.toFixed(2)} ${(choice ?? (yes ? "YES" : "no")).padEnd(13)} ${statement}`;
}

function describeReading(requests: readonly ClientEvents["request"][], ms: number): string {
  const read = requests.reduce(
    (sum, { usage }) => sum + (usage.inputTokens ?? 0) - (usage.cachedTokens ?? 0),
    0,
  );
  return `  A window of ${requests[0]?.stateTokens ?? 0} tokens: ${read} tokens read in ${ms.toFixed(0)} ms.`;
}

async function main(): Promise<void> {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { turns: { type: "string" }, model: { type: "string", default: "yeanay-multi" } },
  });
  const [chatPath = beside("chat.jsonl"), templatePath = beside("template.txt")] = positionals;
  const { messages, char, user } = await readChatFile(chatPath);
  const template = await readWith(templatePath, (text) => compile(text));
  const client = new DecisionClient({
    provider: builtin({ model: values.model, download: true }),
    char,
    user,
  });
  showProgress(client);
  const ready = await client.ready();
  if (!ready.available) throw new Error(ready.message);

  const requests: ClientEvents["request"][] = [];
  client.on("request", (request) => requests.push(request));
  const userTurns = [...messages.entries()].filter(([, { role, hidden }]) => role === "user" && !hidden);
  let snapshot: Snapshot | undefined;
  for (const [index, { name = "User", content }] of userTurns.slice(
    0,
    Number(values.turns ?? userTurns.length),
  )) {
    console.log(`\n${name}: ${typeof content === "string" ? content : JSON.stringify(content)}`);
    const startedAt = performance.now();
    const turn = client.turn({ messages: messages.slice(0, index + 1), snapshot });
    const prompt = await turn.render(template);
    for (const statement of turn.report()) console.log(describe(statement));
    console.log(describeReading(requests.splice(0), performance.now() - startedAt));
    console.log(prompt.replace(/^/gm, "  | "));
    snapshot = turn.snapshot();
  }
  await client.dispose();
}

await main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
