import { readFileSync } from "node:fs";
import Keyv from "keyv";
import { afterEach, expect, it, vi } from "vitest";
import { type CacheStore, DecisionClient, score, yesNo } from "yeanay";
import { defineProvider } from "yeanay/provider";
import { accessTurn } from "../../../src/turn/for-features/turn-access";
import { onOff, playedChat } from "../../support/turns";

const answers = { "Secret.": 0.6, Mood: "furious", Danger: "high" };
const template = [onOff('decision:"Secret."'), onOff('decision_choice:"Mood" == "furious"')];
const server = (store: CacheStore) => playedChat({ ...answers }, {}, { cache: { store } });

afterEach(() => void vi.useRealTimers());

it("asks again after a failure, an edit inside the window or a change of model, but not of threshold", async () => {
  const chat = playedChat();
  const asked = async (options = {}) => [
    await chat.again(options).render(template[0] as string),
    chat.model.asked().length,
  ];
  for (let turn = 0; turn < 6; turn++) chat.next();
  expect(await asked()).toEqual(["off", 1]);
  chat.model.answers = answers;
  expect(await asked({ threshold: 0.7 })).toEqual(["off", 1]);
  expect(await asked()).toEqual(["on", 0]);
  chat.messages[0] = { role: "user", content: "Outside the window." };
  expect(await asked()).toEqual(["on", 0]);
  chat.messages[1] = { role: "user", content: "Inside it." };
  expect(await asked()).toEqual(["on", 1]);
  const provider = defineProvider({ id: "scripted", model: "other", answer: () => [{ probability: 0 }] });
  expect(await asked({ provider })).toEqual(["off", 0]);
});

it.each([false, { maxWindows: 1 }, { ttlMs: 10 }])("forgets with cache: %j", async (cache) => {
  vi.useFakeTimers();
  const chat = playedChat(answers, {}, { cache });
  for (let turn = 0; turn < 3; turn++) await chat.next().render(template);
  vi.advanceTimersByTime(11);
  await chat.again({ messages: chat.messages.slice(0, 1) }).render(template);
  expect(chat.model.asked()).toHaveLength(2);
});

it("shares every kind of answer through a Keyv, under keys and values that hold no text", async () => {
  const map = new Map();
  const store = new Keyv({ store: map });
  const run = async (chat: ReturnType<typeof server>) => {
    const turn = chat.next();
    await Promise.all([
      turn.render(template),
      accessTurn(turn).ask([score("Danger", ["low", "high"])], { source: "x" }),
    ]);
    await vi.waitFor(() => expect(map.size).toBe(3));
    return turn.report();
  };
  const first = await run(server(store));
  const other = playedChat({}, {}, { cache: store });
  expect(await run(other)).toEqual(
    first.map((row) => ({ ...row, status: "cached", timeMs: 0, answer: { ...row.answer, timeMs: 0 } })),
  );
  expect(other.model.requests).toEqual([]);
  expect(JSON.stringify([...map])).not.toMatch(/Secret|Message|Mood|furious|Sam/);
});

it("makes one request however unevenly the store replies", async () => {
  let delay = 0;
  const chat = server({
    get: () => new Promise((resolve) => setTimeout(resolve, delay++ * 5)),
    set: () => {},
  });
  const turn = chat.next();
  await Promise.all([
    ...template.map((one) => turn.render(one)),
    accessTurn(turn).ask([yesNo("A.")], { source: "x" }),
  ]);
  expect(chat.model.requests.map(({ questions }) => questions.length)).toEqual([3]);
});

const fail = () => {
  throw new Error("down");
};
const junk = (value: unknown) => ({ get: () => value, set: () => {} });

it.each<[string, CacheStore]>([
  ["throws", { get: fail, set: fail }],
  ["rejects", { get: async () => fail(), set: async () => fail() }],
  ["cannot be written", { get: () => undefined, set: async () => fail() }],
  ["returns text", junk("{")],
  ["returns an object", junk({ probability: 0 })],
  ["returns a bad number", junk('{"provider":"p","basis":"raw","threshold":0.5,"values":[-1],"raw":[0]}')],
])("renders as usual when the store %s", async (_, store) => {
  expect(await server(store).next().render(template)).toEqual(["on", "on"]);
});

it("waits once for a store that hangs, and tries it again after a pause", async () => {
  vi.useFakeTimers();
  const get = vi.fn(() => new Promise(() => {}));
  const chat = server({ get, set: get });
  const first = chat.next().render(template);
  await vi.advanceTimersByTimeAsync(250);
  expect([await first, await chat.next().render(template)]).toEqual([
    ["on", "on"],
    ["on", "on"],
  ]);
  expect(get).toHaveBeenCalledTimes(2);
  await vi.advanceTimersByTimeAsync(5_000);
  const third = chat.next({ deadlineMs: 100 }).render(template);
  await vi.advanceTimersByTimeAsync(50);
  expect(await third).toEqual(["on", "on"]);
  expect(get.mock.calls.length).toBeGreaterThan(2);
});

it("entries that version 1 stored are found", async () => {
  const cache = new Map<string, string>(JSON.parse(readFileSync("test/fixtures/cache-v1.json", "utf8")));
  const provider = defineProvider({ id: "p", model: "m", answer: () => [] });
  const turn = new DecisionClient({ cache, provider }).turn({
    messages: [{ role: "user", content: "Hello." }],
  });
  const template = `{{#if decision:"Short."}}1{{/if}}{{#if decision:"${"Long. ".repeat(60)}"}}2{{/if}}{{#if decision_choice:"Kind" == "a"}}3{{/if}}`;
  expect(await turn.render(template)).toBe("123");
});
