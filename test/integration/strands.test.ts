import { openaiCompatible } from "@yeanay/openai-compatible";
import { systemOne } from "@yeanay/systemone";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { choice, DecisionClient } from "yeanay";
import { providerContract } from "yeanay/testing";
import { chatOf } from "../support/fake-servers";
import { type RealServer, startStrands } from "../support/real-servers";

let server: RealServer;
const provider = () => systemOne({ baseUrl: server.baseUrl, timeLimitMs: 30_000 });

/** The stand-in's answers are noise, but noise that changes with every word that it reads. */
async function readsTheNewestMessage(questions: Record<string, string>) {
  const client = new DecisionClient({ provider: provider() });
  const ask = async (content: string) =>
    (await client.decide(questions, { messages: [...chatOf(900), { role: "user", content }] })).a;
  const [first, second] = [await ask("I attack the guard."), await ask("Zzz, so very quiet.")];
  expect([first?.status, second?.status]).toEqual(["answered", "answered"]);
  expect(first?.probability).not.toBe(second?.probability);
}

describe("as it starts by default", () => {
  beforeAll(async () => {
    server = await startStrands(2_048);
  });
  afterAll(() => server.stop());

  for (const { name, run } of providerContract(provider, { tolerance: 0.001 })) test(name, run);

  test("does not answer from a state whose end the server cut", async () => {
    await readsTheNewestMessage({ a: "A fight starts." });
    await readsTheNewestMessage({ a: "A fight starts.", b: "It rains.", c: "Someone sleeps." });
  });

  test("a choice with more options than the model has slots is asked option by option", async () => {
    const names = Array.from({ length: 70 }, (_, index) => `room ${index}`);
    const answer = await new DecisionClient({ provider: provider() }).ask(choice("The room", names), {
      state: "Room 3.",
    });
    expect(Object.keys(answer.probabilities ?? {})).toHaveLength(71);
  });

  test("openaiCompatible() says to use systemOne()", async () => {
    const provider = openaiCompatible({ baseUrl: server.baseUrl, model: "any" });
    const report = await new DecisionClient({ provider }).test();
    expect(report).toMatchObject({ reason: "wrong_endpoint", message: expect.stringContaining("systemOne") });
  });
});

describe("with --strict-window", () => {
  beforeAll(async () => {
    server = await startStrands(2_048, "--strict-window");
  });
  afterAll(() => server.stop());

  test("a window that overflows is shrunk and answered", () =>
    readsTheNewestMessage({ a: "A fight starts." }));
});
