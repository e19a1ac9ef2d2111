import { builtin } from "@yeanay/builtin";
import { afterAll, beforeAll, expect, test } from "vitest";
import { choice, DecisionClient, score } from "yeanay";
import { detectPresence } from "yeanay/features";
import { providerContract } from "yeanay/testing";
import { builtinClient, enginePids } from "../support/builtin-client";

const model = "yeanay-multi";
const client = new DecisionClient({
  provider: builtin({ model, download: true }),
  char: "Mira",
  user: "Sam",
});
const opening = [{ role: "assistant", content: "A bandit steps onto the road and demands your purse." }];
const saying = (content: string) => ({ messages: [...opening, { role: "user", content }] });
const ATTACK = "I draw my sword and attack him.";
const PAY = "I hand him my purse and wish him a good day.";
const FIGHT = "A fight starts in the latest message.";

beforeAll(async () => expect(await client.ready()).toEqual({ available: true }));
afterAll(() => client.dispose());

for (const { name, run } of providerContract(() => builtin({ model, download: true })))
  test(`keeps the contract: ${name}`, run);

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

test("yeanay-360m@2 still runs, in its own prompt", async () => {
  const provider = builtin({ model: "yeanay-360m@2", download: true });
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

test.each([
  [
    "French",
    "Je dégaine mon épée et je l'attaque.",
    "Je lui tends ma bourse et lui souhaite une bonne journée.",
  ],
  ["Japanese", "僕は剣を抜いて彼に斬りかかった。", "僕は財布を渡して、良い一日をと言った。"],
  ["Russian", "Я выхватываю меч и нападаю на него.", "Я отдаю ему кошелёк и желаю хорошего дня."],
])("tells an attack from a payment in %s", async (_, attack, pay) => {
  const [attacked, paid] = await Promise.all([attack, pay].map((text) => client.ask(FIGHT, saying(text))));
  expect(paid).toMatchObject({ status: "answered", yes: false });
  expect(attacked?.probability).toBeGreaterThan(3 * (paid?.probability ?? 1));
});

test("answers scores, JSON states and a feature's facts", async () => {
  const review = { product: "kettle", review: "It leaked on the first day. Awful, I want my money back." };
  const answers = await client.decide(
    {
      mood: score("Sentiment of the review", ["negative", "neutral", "positive"]),
      refund: "Does the customer want a refund?",
    },
    { state: review },
  );
  expect(answers).toMatchObject({ mood: { level: "negative" }, refund: { yes: true } });
  const messages = [
    {
      role: "assistant",
      name: "Narrator",
      content: "Dorn sits down beside you. Ash is still far away, at sea.",
    },
  ];
  const presence = await detectPresence(client.turn({ messages }), {
    characters: [{ name: "Dorn" }, { name: "Ash" }],
  });
  expect(presence.present.map(({ name }) => name)).toEqual(["Dorn"]);
});

test("an answer is the same to the bit, whatever is asked beside it and whether or not it was prepared", async () => {
  const alone = await builtinClient({ model }).ask(FIGHT, { ...saying(ATTACK), char: "Mira", user: "Sam" });
  const other = builtinClient({ model, threads: 2 }, { char: "Mira", user: "Sam" });
  await other.prepare({ messages: opening, draft: "I dr" });
  const { fight } = await other.decide(
    {
      long: `Someone pays ${"a very large sum, ".repeat(5)}in the latest message.`,
      fight: FIGHT,
      mood: choice("Mood", ["calm", "angry"]),
    },
    saying(ATTACK),
  );
  expect(fight.probability).toBe(alone.probability ?? "an answer");
});

test("after prepare() only the new message is read, and after a pause on the final draft nothing", async () => {
  const messages = [{ role: "assistant", content: "The road winds on through the hills. ".repeat(30) }];
  const send = (content: string) => client.ask(FIGHT, { messages: [...messages, { role: "user", content }] });
  await client.prepare({ messages });
  expect(await send(ATTACK)).toMatchObject({ tokens: expect.toSatisfy((n) => n < 30) });
  await client.prepare({ messages, draft: PAY });
  expect(await send(`${PAY} `)).toMatchObject({ tokens: 0 });
});

test("the first message of a window many times the base's own length reaches the answer", async () => {
  const wide = builtinClient({ model, contextSize: 8_192, threads: 2 }, { depth: 200 });
  const filler = Array.from({ length: 40 }, (_, at) => ({
    role: at % 2 ? "user" : "assistant",
    content: `Mile ${at}. ${"The road winds on through the hills. ".repeat(10)}`,
  }));
  const first = (content: string) =>
    wide.ask("Someone owns a parrot.", { messages: [{ role: "user", content }, ...filler] });
  const [parrot, none] = [await first("My parrot is called Biscuit."), await first("My boots are wet.")];
  expect(parrot).toMatchObject({ tokens: expect.toSatisfy((n) => n > 4_000) });
  expect(none.status).toBe("answered");
  expect(parrot.probability).not.toBe(none.probability);
});

test("a statement past the limit is refused alone", async () => {
  expect(await client.decide({ long: "It rains. ".repeat(400), fight: FIGHT }, saying(ATTACK))).toMatchObject(
    {
      long: { reason: "too_large" },
      fight: { yes: true },
    },
  );
});

test("WebAssembly gives the native engine's answers, and providers() says which runs", async () => {
  const [native, wasm] = [builtinClient({ model }), builtinClient({ model, runtime: "wasm", threads: 2 })];
  const { probability } = await native.ask(FIGHT, saying(ATTACK));
  expect((await wasm.ask(FIGHT, saying(ATTACK))).probability).toBeCloseTo(probability ?? -1, 1);
  expect([...(await native.providers()), ...(await wasm.providers())]).toMatchObject([
    { runtime: "native" },
    { runtime: "wasm" },
  ]);
});

test("a crash costs the turn in flight, and the next one is answered", async () => {
  const others = enginePids();
  const crashing = builtinClient({ model });
  await crashing.ready();
  const [pid] = enginePids().filter((each) => !others.includes(each)) as [number];
  const lost = crashing.ask(FIGHT, saying(ATTACK));
  process.kill(pid, "SIGKILL");
  expect(await lost).toMatchObject({ reason: "server_error" });
  expect(await crashing.ask(FIGHT, saying(ATTACK))).toMatchObject({ yes: true });
});

test("a stock chat model is read through its own template", async () => {
  const provider = builtin({ model: "smollm2-360m", download: true, thinking: "off" });
  expect(await client.register(provider).ready({ provider })).toEqual({ available: true });
  expect(await client.test({ provider })).toMatchObject({ ok: true, logprobs: true, answersDirectly: true });
});
