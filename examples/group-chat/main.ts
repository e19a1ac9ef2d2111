/**
 * Plays a group chat of 20 turns through all six features, on the built-in model.
 * npm run example:group-chat -- [--download] [--threads N]
 */
import { parseArgs } from "node:util";
import { builtin } from "@yeanay/builtin";
import { DecisionClient } from "yeanay";
import { GroupChat, type PlayedTurn } from "./play";
import { script, user } from "./world";

const { values } = parseArgs({ options: { download: { type: "boolean" }, threads: { type: "string" } } });
const threads = values.threads === undefined ? undefined : Number(values.threads);
const client = new DecisionClient({
  provider: builtin({ download: values.download, threads, timeLimitMs: 30_000 }),
});

function show(turn: PlayedTurn, number: number, seconds: number): void {
  console.log(
    `\n${number}. ${user}: ${turn.input}\n   ${turn.speaker}: ${turn.reply}  (${seconds.toFixed(1)} s)`,
  );
  const { present, lore, agents, recalled, unanswered } = turn;
  const scenes = turn.sceneStarts.map(({ content }) => `"${content}"`);
  const prompt = turn.prompt.split("\n").slice(1);
  for (const [label, items] of Object.entries({
    present,
    prompt,
    lore,
    agents,
    recalled,
    scenes,
    unanswered,
  }))
    if (items.length > 0) console.log(`     ${label}: ${items.join(", ")}`);
}

const { available, message } = await client.ready();
if (available) {
  const chat = new GroupChat(client);
  for (const [index, [input, reply]] of script.entries()) {
    const startedAt = performance.now();
    show(await chat.play(input, reply), index + 1, (performance.now() - startedAt) / 1_000);
  }
} else {
  console.error(`${message}\nTo fetch the model now: npm run example:group-chat -- --download`);
  process.exitCode = 1;
}
await client.dispose();
