import { openaiCompatible } from "@yeanay/openai-compatible";
import { systemOne } from "@yeanay/systemone";
import { afterAll, beforeAll, expect, test } from "vitest";
import { choice, DecisionClient, score } from "yeanay";
import { chatOf } from "../support/fake-servers";
import { type RealServer, startOllama } from "../support/real-servers";

const CONTEXT = 256;
const STATEMENT = "The latest message mentions a boat.";
const chat = { messages: [{ role: "user", content: "I row the boat across the lake." }] };

let server: RealServer;
beforeAll(async () => {
  server = await startOllama(CONTEXT);
});
afterAll(() => server.stop());

function clientFor(options = {}, debug?: (entry: { type: string }) => void) {
  const provider = openaiCompatible({
    baseUrl: server.baseUrl,
    model: "small",
    timeLimitMs: 30_000,
    ...options,
  });
  return new DecisionClient({ provider, debug });
}

test("a model that loads for longer than the time limit still loads, and the breaker stays shut", async () => {
  const client = clientFor({ timeLimitMs: 1_000 });
  const reasons = new Set<string | undefined>();
  const isLoaded = async () => (await (await fetch(`${server.baseUrl}/api/ps`)).json()).models.length > 0;
  for (let turn = 0; turn < 120 && !reasons.has(undefined); turn++)
    reasons.add((await client.ask(STATEMENT, chat)).reason);
  expect(await isLoaded()).toBe(true);
  expect(reasons).not.toContain("circuit_open");
  await client.dispose();
});

test("answers each kind of question from logprobs", async () => {
  const client = clientFor();
  expect(await client.ready()).toEqual({ available: true });
  const answers = await client.decide(
    {
      boat: STATEMENT,
      place: choice("The place", ["a lake", "a desert"]),
      effort: score("The effort", ["low", "high"]),
    },
    chat,
  );
  for (const answer of Object.values(answers))
    expect(answer).toMatchObject({ status: "answered", basis: "raw" });
  expect((await client.providers())[0]?.tokenBudget).toBeLessThan(CONTEXT);
});

test("does not answer from a prompt that Ollama cut", async () => {
  const replies: { reply: { usage: { prompt_tokens: number } } }[] = [];
  const client = clientFor({}, (entry) => entry.type === "reply" && replies.push(entry as never));
  expect(await client.ask(STATEMENT, { messages: chatOf(380) })).toMatchObject({ status: "answered" });
  const read = replies.map(({ reply }) => reply.usage.prompt_tokens);
  expect(read).toEqual([CONTEXT, expect.toSatisfy((tokens) => tokens < CONTEXT - 8)]);
});

test("names a model that is not installed", async () => {
  const client = clientFor({ model: "absent" });
  expect(await client.providers()).toMatchObject([{ available: false, reason: "unknown_model" }]);
  expect(await client.ask(STATEMENT, chat)).toMatchObject({ reason: "unknown_model" });
});

test("systemOne() says to use openaiCompatible()", async () => {
  const provider = systemOne({ baseUrl: server.baseUrl, model: "small" });
  const report = await new DecisionClient({ provider }).test();
  expect(report).toMatchObject({
    reason: "wrong_endpoint",
    message: expect.stringContaining("openaiCompatible"),
  });
});
