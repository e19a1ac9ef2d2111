import { openaiCompatible } from "@yeanay/openai-compatible";
import { systemOne } from "@yeanay/systemone";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DecisionClient } from "yeanay";
import type { Usage } from "yeanay/provider";
import { providerContract } from "yeanay/testing";
import { chatOf } from "../support/fake-servers";
import { type RealServer, startLlamaServer } from "../support/real-servers";

const STATEMENT = "The latest message mentions a boat.";

let server: RealServer;
const provider = (options = {}) =>
  openaiCompatible({ baseUrl: server.baseUrl, model: "any", timeLimitMs: 30_000, ...options });

function watched(options = {}) {
  const client = new DecisionClient({ provider: provider(options) });
  const usages: Usage[] = [];
  client.on("request", ({ usage }) => usages.push(usage));
  const unread = () =>
    usages.splice(0).map(({ inputTokens = 0, cachedTokens = 0 }) => inputTokens - cachedTokens);
  return { client, unread };
}

/** A chat cut into what is known while the user types, and the whole of it. */
function typing(topic: string) {
  const messages = chatOf(300, topic);
  const draft = messages.at(-1)?.content.slice(0, -12);
  return { ahead: { messages: messages.slice(0, -1), draft }, whole: { messages } };
}

describe("with its default four slots", () => {
  beforeAll(async () => {
    server = await startLlamaServer("--ctx-size", "4096");
  });
  afterAll(() => server.stop());

  test("ready() waits for the model to load, and learns the slots", async () => {
    const { client } = watched();
    expect(await client.ready()).toEqual({ available: true });
    expect(await client.providers()).toMatchObject([
      { concurrency: 4, tokenBudget: 3_500, local: true, billed: false },
    ]);
    expect(await client.test()).toMatchObject({ ok: true, logprobs: true, answersDirectly: true });
  });

  for (const { name, run } of providerContract(provider, { tolerance: 0.05 })) test(name, run);

  test("systemOne() says to use openaiCompatible()", async () => {
    const report = await new DecisionClient({ provider: systemOne({ baseUrl: server.baseUrl }) }).test();
    expect(report).toMatchObject({
      reason: "wrong_endpoint",
      message: expect.stringContaining("openaiCompatible"),
    });
  });

  test("a call's statements share one reading of the window", async () => {
    const { client, unread } = watched();
    await client.ready();
    await client.decide(
      { a: STATEMENT, b: "Someone sings.", c: "It rains.", d: "A door opens." },
      typing("market").whole,
    );
    const [first, ...rest] = unread();
    expect(first).toBeGreaterThan(230);
    expect(Math.max(...rest)).toBeLessThan(70);
  });

  test("after prepare(), two chats that take turns each read only their last words and the question", async () => {
    const { client, unread } = watched();
    const chats = [typing("castle"), typing("desert")];
    for (const { ahead } of chats) await client.prepare({ messages: ahead.messages });
    for (const { ahead } of chats) await client.prepare(ahead);
    for (const { whole } of chats) expect(await client.ask(STATEMENT, whole)).toMatchObject({ basis: "raw" });
    expect(Math.max(...unread())).toBeLessThan(80);
  });

  test("a question that interrupts prepare() is answered", async () => {
    const { client } = watched();
    await client.ready();
    const { ahead, whole } = typing("forest");
    const preparing = client.prepare(ahead);
    await new Promise((resolve) => setTimeout(resolve, 100));
    expect(await client.ask(STATEMENT, whole)).toMatchObject({ status: "answered" });
    await preparing;
  });
});

describe("with one small slot and a key", () => {
  const apiKey = "sk-test-4711";
  beforeAll(async () => {
    server = await startLlamaServer("--ctx-size", "512", "--parallel", "1", "--api-key", apiKey);
    await watched({ apiKey }).client.ready();
  });
  afterAll(() => server.stop());

  test("a wrong key is unauthorized", async () => {
    expect(await watched({ apiKey: "sk-wrong" }).client.test()).toMatchObject({ reason: "unauthorized" });
  });

  test("a window that overflows is shrunk and answered", async () => {
    const { client, unread } = watched({ apiKey });
    expect(await client.ask(STATEMENT, { messages: chatOf(1_000) })).toMatchObject({ status: "answered" });
    expect(unread()[0]).toBeLessThan(512);
  });

  test("two prepared chats share the slot through the server's own cache", async () => {
    const { client, unread } = watched({ apiKey, tokenBudget: 400 });
    const chats = [typing("castle"), typing("desert")];
    for (const { ahead } of chats) await client.prepare(ahead);
    for (const { whole } of chats) expect(await client.ask(STATEMENT, whole)).toMatchObject({ basis: "raw" });
    expect(Math.max(...unread())).toBeLessThan(80);
  });
});
