import { expect, it } from "vitest";
import { DecisionClient, type Provider } from "yeanay";
import { defineProvider } from "yeanay/provider";
import { GroupChat } from "./play";
import { script } from "./world";

/** Stands in for the model, by looking for words in the newest message. */
function judge(statement: string, newest: string): boolean {
  const [name = ""] = statement.split(" ");
  if (statement.includes("reply")) return newest.includes(name);
  if (statement.includes("memory")) return newest.includes("password") && statement.includes("password");
  if (statement.includes("latest message")) return /later|next morning/.test(newest);
  if (/fight|Wolves|hurt/.test(statement)) return /leap|bite/.test(newest);
  return !newest.includes(`${name} turns back`);
}

async function playAll(provider: Provider | null) {
  const chat = new GroupChat(new DecisionClient({ provider }));
  const turns = [];
  for (const [input, reply] of script) turns.push(await chat.play(input, reply));
  return turns;
}

it("plays 20 turns through all six features", async () => {
  const turns = await playAll(
    defineProvider({
      id: "words",
      settings: { batchSize: 1 },
      answer({ state, questions }) {
        const newest = (state.kind === "chat" && state.messages.at(-1)?.content) || "";
        return questions.map(({ text }) => ({ probability: Number(judge(text, newest)) }));
      },
    }),
  );
  expect(turns).toHaveLength(20);
  expect(turns.slice(0, 4).map(({ speaker }) => speaker)).toEqual(["Mira", "Mira", "Dorn", "Ilse"]);
  expect(turns[4]?.lore).not.toContain("wolves");
  expect(turns[7]?.lore).toContain("wolves");
  expect(turns[8]?.agents).toContain("wounds");
  expect(turns[10]?.present).toEqual(["Mira", "Ilse"]);
  expect(turns[12]?.recalled[0]).toContain("The password is heron.");
  expect(turns.flatMap(({ sceneStarts }) => sceneStarts.map(({ id }) => id))).toEqual([10, 22, 32]);
  expect(turns.flatMap(({ unanswered }) => unanswered)).toEqual([]);
});

it("plays on with decisions off", async () => {
  const turns = await playAll(null);
  expect(turns.slice(3, 6).map(({ speaker }) => speaker)).toEqual(["Mira", "Dorn", "Ilse"]);
  expect(
    turns.every(({ prompt, present }) => prompt.endsWith("Take your time.") && present.length === 3),
  ).toBe(true);
});
