import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";
import { chain, DecisionClient } from "yeanay";
import { defineProvider, type ProviderRequest } from "yeanay/provider";
import { echoProvider, never, sleep } from "../../support/providers";

const state = "Text.";
const messages = [{ role: "user", content: "Hello." }];

test("a definition may be an instance of a class", async () => {
  class Counter {
    readonly id = "counter";
    readonly providers = ["a field of its own"];
    #asked = 0;
    disposed = false;
    settings() {
      return { threshold: this.#asked / 10 };
    }
    answer({ questions }: ProviderRequest) {
      return questions.map(() => ({ probability: ++this.#asked / 10 }));
    }
    dispose() {
      this.disposed = true;
    }
  }
  const counter = new Counter();
  const client = new DecisionClient({ provider: defineProvider(counter) });
  expect(await client.ask("A.", { state })).toMatchObject({ probability: 0.1, threshold: 0.1 });
  await client.dispose();
  expect(counter.disposed).toBe(true);
});

test("a provider may be spread into another, or into a definition", async () => {
  const spread = { ...echoProvider(), id: "copy", providers: [] };
  for (const provider of [spread, defineProvider(spread)])
    expect(await new DecisionClient({ provider }).ask("1", { state })).toMatchObject({
      provider: "copy",
      yes: true,
    });
});

test.each([{ concurrency: 0 }, { concurrency: 1.5 }, { batchSize: Number.NaN }, { timeLimit: 900 }])(
  "the setting %o is named at once",
  (settings) => {
    expect(() => echoProvider({ settings })).toThrow(`"settings.${Object.keys(settings)[0]}"`);
  },
);

test("objects of another realm are taken, as the platform's are under Jest", async () => {
  const signal = Object.assign(runInNewContext("({ aborted: false })"), {
    addEventListener() {},
    removeEventListener() {},
  });
  const provider = echoProvider({ answer: () => runInNewContext("[{ probability: 1 }]") });
  expect((await new DecisionClient({ provider }).ask("A.", { state, signal })).yes).toBe(true);
});

test.each([undefined, "The user says so."])(
  "a reading with the reason %o is still a reading",
  async (reason) => {
    const provider = echoProvider({ answer: () => [{ probability: 1, reason }] });
    expect((await new DecisionClient({ provider }).ask("A.", { state })).yes).toBe(true);
  },
);

test("a split that loses a question gives no answer to the wrong one", async () => {
  const provider = echoProvider({ split: (questions) => [questions.slice(1)] });
  const answers = await new DecisionClient({ provider }).decide({ no: "0", yes: "1" }, { state });
  expect([answers.no.reason, answers.yes?.reason]).toEqual(["invalid_response", "invalid_response"]);
});

test("a concurrencyFor that throws does not reject", async () => {
  const concurrencyFor = () => {
    throw new Error("no");
  };
  const provider = echoProvider({ settings: { batchSize: 1 }, concurrencyFor });
  const { a } = await new DecisionClient({ provider }).decide({ a: "1", b: "1" }, { state });
  expect(a.reason).toBe("server_error");
});

test("unregister() ends the provider's work, which would otherwise load it again", async () => {
  const start = vi.fn(async () => {});
  const client = new DecisionClient({
    provider: echoProvider({ start, prepare: never, settings: { batchSize: 1 } }, 50),
  });
  const work = Promise.all([client.decide({ a: "1", b: "1" }, { state }), client.prepare({ messages })]);
  await sleep(0);
  await client.unregister("echo");
  start.mockClear();
  const [{ a, b }] = await work;
  expect([a.reason, b.reason, start.mock.calls]).toEqual(["cancelled", "cancelled", []]);
});

test("a provider that a chain shares is disposed of once, when the last of them goes", async () => {
  let disposals = 0;
  const shared = echoProvider({ dispose: () => sleep(5).then(() => void disposals++) });
  const client = new DecisionClient({ provider: shared })
    .register(chain([shared], { id: "one" }))
    .register(chain([shared], { id: "two" }));
  await client.unregister("one");
  expect(disposals).toBe(0);
  void client.dispose();
  await client.dispose();
  expect(disposals).toBe(1);
});
