import { describe, expect, test } from "vitest";
import type { DecisionClient, Message } from "yeanay";
import { builtinClient } from "../../support/builtin-client";
import { scratchFolder, writeKnownModel, writeRandomModel } from "../../support/tiny-model";

const folder = scratchFolder();
const TYPED = "I pick up the lantern and follow her down the long stair into the dark.";
const chat = (place: string): Message[] =>
  Array.from({ length: 6 }, (_, index) => ({
    role: index % 2 ? "assistant" : "user",
    content: `${place} ${index}. `.repeat(20),
  }));

async function nextTurn(client: DecisionClient, messages: Message[]) {
  const { first, second } = await client.decide(
    { first: "One.", second: "Two." },
    { messages: [...messages, { role: "user", content: TYPED }], user: "Sam" },
  );
  if (first.status !== "answered" || second.status !== "answered")
    throw new Error(first.message ?? second.message);
  return {
    probabilities: [first.probability, second.probability],
    tokens: first.tokens ?? 0,
    suffix: second.tokens ?? 0,
  };
}

const closeTo = (values: number[]) => values.map((value) => expect.closeTo(value, 2));

describe.each([
  ["a plain model", writeRandomModel(folder(), "plain")],
  ["a hybrid model", writeRandomModel(folder(), "hybrid")],
  ["a chat model", writeKnownModel(folder())],
])("%s", (_, model) => {
  test("reads less after prepare(), less again with a draft, and answers the same", async () => {
    const client = builtinClient({ model });
    const messages = chat("Harbour");
    const cold = await nextTurn(client, messages);
    expect(cold.tokens).toBeGreaterThan(900);
    expect(cold.suffix).toBeLessThan(70);
    // How much of the new message may be left to read after each series of drafts.
    const typings: [string[], number][] = [
      [[""], TYPED.length],
      [["I pi", TYPED.slice(0, 40), TYPED.slice(0, -9)], 9],
      [["I run away at once"], TYPED.length + 6],
    ];
    for (const [drafts, unread] of typings) {
      await nextTurn(client, chat("Forest"));
      for (const draft of drafts) await client.prepare({ messages, draft, user: "Sam" });
      const prepared = await nextTurn(client, messages);
      expect(prepared.probabilities).toEqual(closeTo(cold.probabilities));
      expect(prepared.tokens).toBeLessThanOrEqual(unread + cold.suffix + 25);
    }
  });

  test("keeps several chats prepared while they take turns", async () => {
    const client = builtinClient({ model, preparedChats: 3 });
    const chats = ["Harbour", "Forest", "Castle"].map(chat);
    await Promise.all(chats.slice(0, 2).map((messages) => client.prepare({ messages, user: "Sam" })));
    const read = [];
    for (const messages of chats.toReversed()) read.push((await nextTurn(client, messages)).tokens);
    expect(read.map((tokens) => tokens < 200)).toEqual([false, true, true]);
  });
});

test("the random models' answers do turn on the chat", async () => {
  for (const kind of ["plain", "hybrid"] as const) {
    const client = builtinClient({ model: writeRandomModel(folder(), kind) });
    const [one, other] = [await nextTurn(client, chat("Harbour")), await nextTurn(client, chat("Forest"))];
    expect(one.probabilities).not.toEqual(closeTo(other.probabilities));
  }
});
