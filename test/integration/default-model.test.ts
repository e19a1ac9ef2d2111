import { builtin } from "@yeanay/builtin";
import { afterAll, beforeAll, expect, test } from "vitest";
import { choice, DecisionClient } from "yeanay";

const client = new DecisionClient({ provider: builtin({ download: true }), char: "Mira", user: "Sam" });
const opening = [{ role: "assistant", content: "A bandit steps onto the road and demands your purse." }];
const saying = (content: string) => ({ messages: [...opening, { role: "user", content }] });
const ATTACK = "I draw my sword and attack him.";
const PAY = "I hand him my purse and wish him a good day.";
const FIGHT = "A fight starts in the latest message.";

beforeAll(async () => expect(await client.ready()).toEqual({ available: true }));
afterAll(() => client.dispose());

test("passes its own test", async () => {
  expect(await client.test()).toMatchObject({
    ok: true,
    logprobs: true,
    probability: expect.toSatisfy((p) => p > 0.5),
  });
});

test("picks the prompt text that the chat calls for", async () => {
  const template = `{{#if decision:"${FIGHT}"}}Write the fight.{{else}}Stay calm, <<char>>.{{/if}}`;
  expect(await client.turn(saying(ATTACK)).render(template)).toBe("Write the fight.");
  expect(await client.turn(saying(PAY)).render(template)).toBe("Stay calm, Mira.");
});

test.each([
  ["Maybe tomorrow we could go to the harbour.", "The latest message moves the scene to a new place.", false],
  [
    "An hour later, we step onto the quay at the harbour.",
    "The latest message moves the scene to a new place.",
    true,
  ],
  ["I was charged twice for my order.", "The user complains about a payment.", true],
])("reads %j as a person would", async (content, statement, yes) => {
  expect(await client.ask(statement, { messages: [{ role: "user", content }] })).toMatchObject({
    status: "answered",
    yes,
  });
});

test("the first version still runs, in its own prompt", async () => {
  const provider = builtin({ model: "yeanay-360m@1", download: true });
  expect(await client.register(provider).ready({ provider })).toEqual({ available: true });
  const answers = [ATTACK, PAY].map((text) => client.ask(FIGHT, { ...saying(text), provider }));
  expect(await Promise.all(answers)).toMatchObject([{ yes: true }, { status: "answered", yes: false }]);
});

test("routes a request", async () => {
  const route = choice("What the user wants", ["a refund", "a new password", "opening hours"]);
  const answer = await client.ask(route, {
    messages: [{ role: "user", content: "I was charged twice. Please send my money back." }],
  });
  expect(answer).toMatchObject({ choice: "a refund", basis: "calibrated" });
});

test("reads the window once, and after prepare() hardly at all", async () => {
  const statements = { fight: FIGHT, pay: "Someone pays in the latest message." };
  await client.ask(FIGHT, { state: "Something else." });
  const cold = await client.decide(statements, saying(ATTACK));
  await client.ask(FIGHT, { state: "Something else." });
  await client.prepare({ messages: opening, draft: ATTACK });
  const prepared = await client.decide(statements, saying(ATTACK));
  expect(cold).toMatchObject({
    fight: { tokens: expect.toSatisfy((n) => n > 35) },
    pay: { tokens: expect.toSatisfy((n) => n < 15) },
  });
  expect(prepared.fight).toMatchObject({
    tokens: expect.toSatisfy((n) => n < 20),
    probability: expect.closeTo(cold.fight.probability ?? -1, 1),
  });
});

test("a stock chat model is read through its own template", async () => {
  const provider = builtin({ model: "smollm2-360m", download: true, thinking: "off" });
  expect(await client.register(provider).ready({ provider })).toEqual({ available: true });
  expect(await client.test({ provider })).toMatchObject({ ok: true, logprobs: true, answersDirectly: true });
});
