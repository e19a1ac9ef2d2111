import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { DecisionClient, type Question } from "yeanay";
import type { ProviderContext, State } from "yeanay/provider";
import { echoProvider, sleep } from "../../support/providers";

const chat = (word: string) =>
  Array.from({ length: 6 }, (_, index) => ({
    role: index % 2 ? "assistant" : "user",
    content: `${word}${index}`,
  }));
const contents = (state: State) =>
  state.kind === "chat" ? state.messages.map(({ content }) => content).join(" ") : "";

/** A provider whose pre-readings end only when the test says so. */
function slowReader() {
  const readings: { text: string; signal: AbortSignal; finish: () => void }[] = [];
  const prepare = (state: State, { signal }: ProviderContext) =>
    new Promise<void>((finish) => readings.push({ text: contents(state), signal, finish }));
  return { readings, client: new DecisionClient({ provider: echoProvider({ prepare }) }) };
}

test("reads the next window, and of several drafts only the newest", async () => {
  const { readings, client } = slowReader();
  const done = ["I", "I go", "I go home"].map((draft) => client.prepare({ messages: chat("a"), draft }));
  for (const count of [1, 2]) await vi.waitUntil(() => readings[count - 1]).then(({ finish }) => finish());
  await Promise.all(done);
  expect(readings.map(({ text }) => text)).toEqual(["a2 a3 a4 a5 I", "a2 a3 a4 a5 I go home"]);
});

test("gives way to a question, and then goes on with other chats only", async () => {
  const { readings, client } = slowReader();
  const done = ["a", "b"].map((word) => client.prepare({ messages: chat(word), draft: "x" }));
  await vi.waitUntil(() => readings[0]);
  expect((await client.ask("1", { messages: [...chat("b"), { role: "user", content: "x y" }] })).yes).toBe(
    true,
  );
  expect(readings[0]?.signal.aborted).toBe(true);
  (await vi.waitUntil(() => readings[1])).finish();
  await Promise.all(done);
  expect(readings.map(({ text }) => text)).toEqual(["a2 a3 a4 a5 x", "a2 a3 a4 a5 x"]);
});

test("ends when it is cancelled or the client is disposed of", async () => {
  const { readings, client } = slowReader();
  const controller = new AbortController();
  const done = [
    client.prepare({ messages: chat("a"), signal: controller.signal }),
    client.prepare({ messages: chat("b") }),
  ];
  await sleep(0);
  controller.abort();
  await done[0];
  await client.dispose();
  await Promise.all(done);
  expect(readings.length > 0 && readings.every(({ signal }) => signal.aborted)).toBe(true);
});

test("sends a billed provider nothing, and swallows a failure", async () => {
  const prepare = vi.fn(() => Promise.reject(new Error("no")));
  await new DecisionClient({ provider: echoProvider({ prepare, settings: { billed: true } }) }).prepare({
    messages: chat("a"),
  });
  expect(prepare).not.toHaveBeenCalled();
  await new DecisionClient({ provider: echoProvider({ prepare }) }).prepare({ messages: chat("a") });
  expect(prepare).toHaveBeenCalledOnce();
});

test("a user who keeps typing does not keep other chats waiting", async () => {
  const { readings, client } = slowReader();
  for (const word of ["a", "b"]) void client.prepare({ messages: chat(word), draft: "x" });
  const first = await vi.waitUntil(() => readings[0]);
  void client.prepare({ messages: chat("a"), draft: "x y" });
  first.finish();
  expect((await vi.waitUntil(() => readings[1])).text).toBe("b2 b3 b4 b5 x");
  await client.dispose();
});

test("one that waits behind another chat ends as soon as it is cancelled", async () => {
  const { readings, client } = slowReader();
  const controller = new AbortController();
  const first = client.prepare({ messages: chat("a") });
  const second = client.prepare({ messages: chat("b"), signal: controller.signal });
  controller.abort();
  await second;
  (await vi.waitUntil(() => readings[0])).finish();
  await first;
  expect(readings).toHaveLength(1);
});

describe("once typing pauses", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  function answeringAhead() {
    const ahead: string[] = [];
    const answerAhead = async (state: State, questions: readonly Question[]) =>
      void ahead.push(`${contents(state).split(" ").at(-1)}: ${questions.map(({ text }) => text)}`);
    return {
      ahead,
      client: new DecisionClient({
        provider: echoProvider({ prepare: async () => {}, answerAhead }),
        user: "Sam",
      }),
    };
  }

  test("the given questions are answered on the last draft alone", async () => {
    const { ahead, client } = answeringAhead();
    for (const draft of ["x", "xy", "xyz"]) {
      void client.prepare({ messages: chat("a"), draft, questions: { one: "{{user}} waves." } });
      await vi.advanceTimersByTimeAsync(150);
    }
    expect(ahead).toEqual([]);
    await vi.advanceTimersByTimeAsync(100);
    expect(ahead).toEqual(["xyz: Sam waves."]);
  });

  test("each chat is asked what its last turn was, and a new chat what the latest was", async () => {
    const { ahead, client } = answeringAhead();
    await client.ask("0.1", { messages: chat("a").slice(0, -1) });
    await client.ask("0.2", { messages: chat("a").slice(0, -1) });
    await client.ask("0.3", { messages: chat("b").slice(0, -1) });
    await client.ask("0.4", { messages: chat("a") });
    for (const word of "abc") void client.prepare({ messages: chat(word), draft: word });
    await vi.advanceTimersByTimeAsync(300);
    expect(ahead).toEqual(["a: 0.1,0.2", "b: 0.3", "c: 0.3"]);
  });

  test("nothing is answered on a draft that is blank, cancelled or already sent, and no timer is left", async () => {
    const { ahead, client } = answeringAhead();
    const [questions, controller] = [{ one: "1" }, new AbortController()];
    const done = [
      client.prepare({ messages: chat("a"), draft: " ", questions }),
      client.prepare({ messages: chat("b"), draft: "x", questions, signal: controller.signal }),
      client.prepare({ messages: chat("c"), draft: "x", questions }),
    ];
    controller.abort();
    await client.ask("1", { messages: [...chat("c"), { role: "user", content: "x" }] });
    await vi.advanceTimersByTimeAsync(10);
    await Promise.all(done);
    expect([ahead, vi.getTimerCount()]).toEqual([[], 0]);
  });
});
