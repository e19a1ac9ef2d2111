import { describe, expect, test, vi } from "vitest";
import { DecisionClient } from "yeanay";
import { decisionMiddleware, decisionModel } from "yeanay/ai-sdk";
import { type ScriptedReply, scriptedProvider } from "yeanay/testing";
import type { ForeignQuestion } from "../../../src/foreign/translate";
import type { SdkStatePart } from "../../../src/integrations/ai-sdk/specification";

function setUp(otherwise: ScriptedReply) {
  const provider = scriptedProvider({}, { otherwise });
  return { provider, client: new DecisionClient({ provider }) };
}

describe("decisionModel", () => {
  async function decide(
    question: ForeignQuestion,
    reply: ScriptedReply,
    state: unknown = [{ type: "text", text: "Hi." }],
  ) {
    const { provider, client } = setUp(reply);
    const { answers } = await decisionModel(client).doDecide({ state, questions: { q: question } });
    return { answer: answers.q, asked: provider.calls[0]?.questions[0], state: provider.calls[0]?.state };
  }
  const statement = { type: "boolean", instructions: "A." } as const;

  test.each([
    [
      { instructions: "A.", criteria: { true: "T", false: null } },
      { text: "A.", criteria: { true: "T" } },
      0.75,
    ],
    [{ criteria: { true: "T", false: "F" } }, { text: "T", criteria: { false: "F" } }, 0.75],
    [{ instructions: null, criteria: { false: "F" } }, { text: "F" }, 0.25],
    [{ instructions: { task: "A" } }, { text: '{"task":"A"}' }, 0.75],
  ])("words a boolean from %j", async (question, asked, probability) => {
    expect(await decide({ type: "boolean", ...question }, 0.75)).toMatchObject({
      asked,
      answer: { probability },
    });
  });

  test("a choice offers only the caller's options, in the caller's spelling", async () => {
    const criteria = { "None of these": null, billing: "charges" };
    const { answer } = await decide(
      { type: "choice", criteria },
      { probabilities: { "none of these": 3, billing: 1 } },
    );
    expect(answer).toEqual({
      type: "choice",
      choice: "None of these",
      probabilities: { "None of these": 0.75, billing: 0.25 },
    });
  });

  test("a score is keyed by index, also where levels have no description", async () => {
    const { answer } = await decide({ type: "score", criteria: ["low", null, null] }, "level 3 of 3");
    expect(answer).toEqual({ type: "score", score: 2, probabilities: { 0: 0, 1: 0, 2: 1 } });
  });

  test("a single option or level is not asked", async () => {
    expect(await decide({ type: "choice", criteria: { a: null } }, "a")).toMatchObject({
      answer: { choice: "a" },
      asked: undefined,
    });
    expect((await decide({ type: "score", criteria: ["a"] }, "a")).answer).toMatchObject({ score: 0 });
  });

  const messages = ["system", "user", "assistant", "user", "assistant", "user"].map((role) => ({
    role,
    content: "Hi",
  }));
  test.each<[SdkStatePart[], object]>([
    [
      [
        { type: "text", text: "a" },
        { type: "text", text: "b" },
      ],
      { kind: "data", value: "a\n\nb" },
    ],
    [
      [
        { type: "text", text: "a" },
        { type: "json", value: { b: 1 } },
      ],
      { kind: "data", value: ["a", { b: 1 }] },
    ],
    [[{ type: "json", value: { messages } }], { kind: "chat", messages }],
    [
      [{ type: "json", value: { messages, plan: "pro" } }],
      { kind: "chat", messages, facts: { plan: "pro" } },
    ],
    [[{ type: "json", value: null }], { kind: "data", value: [null] }],
  ])("reads the whole state (%#)", async (parts, state) => {
    expect((await decide(statement, true, parts)).state).toEqual(state);
  });

  test("never makes up an answer", async () => {
    await expect(decide(statement, { reason: "rate_limited" })).rejects.toMatchObject({
      reason: "rate_limited",
    });
    expect((await decide(statement, { reason: "no_verdict" })).answer).toEqual({ type: "refusal" });
  });

  test("names what it cannot take", async () => {
    await expect(decide(statement, true, [{ type: "file" }])).rejects.toThrow("not files");
    await expect(decide({ type: "score", criteria: [..."abcdefghijk"] }, "a")).rejects.toThrow(
      '"questions.q": expected 2 to 10',
    );
    expect(() => decisionModel(scriptedProvider() as never)).toThrow("expected a DecisionClient");
  });
});

describe("decisionMiddleware", () => {
  const system = { role: "system", content: '{{#if decision:"Angry."}}Calm {{user}}, {{model}}.{{/if}}' };
  const user = { role: "user", content: [{ type: "text", text: "{{user}} is furious" }] };
  const model = { modelId: "gpt" };

  test("renders system messages, and nothing else", async () => {
    const { client, provider } = setUp(true);
    const plain = { role: "system", content: " Be brief. " };
    const params = { prompt: [plain, system, user], temperature: 1 };
    const middleware = decisionMiddleware(client, {
      user: "Sam",
      onTurn: () => Promise.reject(new Error("Ignored")),
    });
    expect(await middleware.transformParams({ params, model })).toEqual({
      prompt: [plain, { role: "system", content: "Calm Sam, gpt." }, user],
      temperature: 1,
    });
    expect(provider.calls[0]?.state).toMatchObject({
      messages: [{ name: "Sam", content: "{{user}} is furious" }],
    });
  });

  test("without an answer the call goes on, less a message that came out empty", async () => {
    const middleware = decisionMiddleware(setUp({ reason: "timeout" }).client);
    expect(await middleware.transformParams({ params: { prompt: [system, user] }, model })).toEqual({
      prompt: [user],
    });
  });

  test("the steps of a tool loop are one turn", async () => {
    const { client, provider } = setUp(true);
    const onTurn = vi.fn();
    const step = [
      { role: "assistant", content: [{ type: "text", text: "Let me look." }, { type: "tool-call" }] },
      { role: "tool", content: [{ type: "tool-result", output: 1 }] },
    ];
    for (const prompt of [
      [system, user],
      [system, user, ...step],
    ])
      await decisionMiddleware(client, { onTurn }).transformParams({ params: { prompt }, model });
    const [first, second] = onTurn.mock.calls.map(([turn]) => turn.snapshot());
    expect(second).toEqual(first);
    expect(provider.asked).toEqual(["Angry."]);
  });

  test.each([
    [{}, true],
    [{ include: [] }, false],
  ])("eachStep adds tool steps to what the client or %j includes", async (options, readsNote) => {
    const provider = scriptedProvider({}, { otherwise: true });
    const client = new DecisionClient({ provider, include: ["system"] });
    const prompt = [
      system,
      { role: "system", content: "A note." },
      user,
      { role: "tool", content: [{ type: "tool-result", toolName: "look", output: "A result." }] },
    ];
    const middleware = decisionMiddleware(client, { ...options, eachStep: true });
    await middleware.transformParams({ params: { prompt }, model });
    const sent = JSON.stringify(provider.calls[0]?.state);
    expect([sent.includes("A note."), sent.includes("A result.")]).toEqual([readsNote, true]);
  });

  test("a host's stand-in for the client needs only decide and turn", async () => {
    const { client, provider } = setUp(true);
    const standIn = { decide: client.decide.bind(client), turn: client.turn.bind(client) };
    await decisionMiddleware(standIn as never).transformParams({ params: { prompt: [system, user] }, model });
    expect(provider.asked).toEqual(["Angry."]);
  });

  test("a wrong option throws at once", () => {
    expect(() => decisionMiddleware(setUp(true).client, { deph: 2 } as never)).toThrow('"deph"');
  });
});
