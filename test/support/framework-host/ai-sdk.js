// @ts-check
// A host of the real AI SDK. test/integration/frameworks.test.ts type-checks and runs it where `ai` is installed.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  experimental_decide as decide,
  Experimental_DecisionRefusalError,
  generateText,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
  wrapLanguageModel,
} from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { DecisionClient } from "yeanay";
import { decisionMiddleware, decisionModel } from "yeanay/ai-sdk";
import { scriptedProvider } from "yeanay/testing";
import { z } from "zod";
import { reply } from "./support-agent/agent.js";

/** @param {import("yeanay/testing").ScriptedProvider} provider */
const clientOf = (provider) => new DecisionClient({ provider });
const questions = /** @type {const} */ ({ refund: { type: "boolean", instructions: "Refund." } });
const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

test("experimental_decide accepts each type of answer", async () => {
  const provider = scriptedProvider({
    "Refund.": 0.9,
    Team: { probabilities: { billing: 2, support: 1 } },
    Severity: { probabilities: { high: 1, low: 1 } },
  });
  /** @type {import("ai").Experimental_DecisionModel} */
  const model = decisionModel(clientOf(provider));
  const { answers, providerMetadata } = await decide({
    model,
    state: { ticket: "I was charged twice." },
    questions: {
      ...questions,
      team: { type: "choice", instructions: "Team", criteria: { billing: "charges", support: null } },
      severity: { type: "score", instructions: "Severity", criteria: ["low", "medium", "high"] },
      only: { type: "choice", criteria: { one: null } },
    },
  });
  assert.deepEqual(
    [answers.refund.probability, answers.team.choice, answers.severity.score, answers.only.choice],
    [0.9, "billing", 1, "one"],
  );
  assert.deepEqual(providerMetadata?.yeanay?.refund, { provider: "scripted", basis: "raw", threshold: 0.5 });
  assert.deepEqual(
    provider.calls.map(({ state }) => state),
    [{ kind: "data", value: { ticket: "I was charged twice." } }],
  );
});

test("a failure keeps its reason and is not retried, and no verdict is a refusal", async () => {
  const provider = scriptedProvider({ "Refund.": [{ reason: "rate_limited" }, { reason: "no_verdict" }] });
  const call = { model: decisionModel(clientOf(provider)), state: "Hi", questions };
  await assert.rejects(decide(call), { reason: "rate_limited" });
  await assert.rejects(decide(call), Experimental_DecisionRefusalError.isInstance);
});

test("an abort stops the question", async () => {
  const model = decisionModel(clientOf(scriptedProvider({ "Refund.": true }, { delayMs: 60_000 })));
  await assert.rejects(decide({ model, state: "Hi", questions, abortSignal: AbortSignal.timeout(50) }), {
    name: "TimeoutError",
  });
});

test("streamText sends the rendered instructions", async () => {
  const model = new MockLanguageModelV4({
    doStream: async () => ({
      stream: simulateReadableStream({
        chunks: [{ type: "finish", finishReason: { unified: "stop", raw: "stop" }, usage }],
      }),
    }),
  });
  const middleware = decisionMiddleware(clientOf(scriptedProvider({ "Refund.": true })));
  await streamText({
    model: wrapLanguageModel({ model, middleware }),
    instructions: '{{#if decision:"Refund."}}Explain refunds.{{else}}Chat.{{/if}}',
    prompt: "Money back, please.",
  }).consumeStream();
  assert.equal(model.doStreamCalls[0]?.prompt[0]?.content, "Explain refunds.");
});

test("the support agent runs a tool loop with gated tools and one prompt", async () => {
  const provider = scriptedProvider({}, { otherwise: true })
    .when(/topic/, "billing")
    .when(/person/, false);
  const model = new MockLanguageModelV4({
    doGenerate: [
      {
        content: [
          { type: "text", text: "One moment." },
          { type: "tool-call", toolCallId: "1", toolName: "requestRefund", input: '{"input":"A17"}' },
        ],
        finishReason: { unified: "tool-calls", raw: "tool_calls" },
        usage,
        warnings: [],
      },
      {
        content: [{ type: "text", text: "Done." }],
        finishReason: { unified: "stop", raw: "stop" },
        usage,
        warnings: [],
      },
    ],
  });
  const requestRefund = test.mock.fn(async () => "ok");
  const unused = async () => assert.fail("The wrong tool ran.");
  const shop = { requestRefund, searchHelp: unused, lookUpOrder: unused, handToPerson: unused };
  const result = await reply({
    client: clientOf(provider),
    model,
    shop,
    messages: [{ role: "user", content: "Refund A17!" }],
  });
  assert.deepEqual(result, { team: "billing", text: "Done." });
  assert.deepEqual(
    requestRefund.mock.calls.map((call) => call.arguments),
    [["A17"]],
  );
  const instructions =
    "You answer for the billing team of an online shop.\nApologise once, then go straight to the fix.";
  assert.deepEqual(
    model.doGenerateCalls.map(({ prompt }) => prompt[0]?.content),
    [instructions, instructions],
  );
  assert.deepEqual(
    model.doGenerateCalls[0]?.tools?.map(({ name }) => name),
    ["searchHelp", "lookUpOrder", "requestRefund"],
  );
  assert.equal(provider.calls.length, 3);
});

test("with eachStep, the prompt follows a tool's result", async () => {
  const provider = scriptedProvider(
    {},
    { otherwise: (_, state) => JSON.stringify(state).includes("out of stock") },
  );
  const step = (/** @type {any} */ part, /** @type {"stop" | "tool-calls"} */ unified) => ({
    content: [part],
    finishReason: { unified, raw: unified },
    usage,
    warnings: [],
  });
  const model = new MockLanguageModelV4({
    doGenerate: [
      step({ type: "tool-call", toolCallId: "1", toolName: "stock", input: "{}" }, "tool-calls"),
      step({ type: "text", text: "Sorry." }, "stop"),
    ],
  });
  await generateText({
    model: wrapLanguageModel({
      model,
      middleware: decisionMiddleware(clientOf(provider), { eachStep: true }),
    }),
    instructions: '{{#if decision:"It is sold out."}}Apologise.{{else}}Sell.{{/if}}',
    prompt: "One kettle, please.",
    tools: { stock: tool({ inputSchema: z.object({}), execute: async () => "out of stock" }) },
    stopWhen: stepCountIs(3),
  });
  assert.deepEqual(
    model.doGenerateCalls.map(({ prompt }) => prompt[0]?.content),
    ["Sell.", "Apologise."],
  );
});
