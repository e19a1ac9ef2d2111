// @ts-check
// A host of the other real frameworks. test/integration/frameworks.test.ts type-checks and runs it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MessageList } from "@mastra/core/agent";
import { Agent, Runner, tool, Usage } from "@openai/agents";
import { boolean, choice, decide, isEvaluateError, score } from "@tanstack/ai";
import { DecisionClient } from "yeanay";
import { evaluateAdapter } from "yeanay/tanstack";
import { scriptedProvider } from "yeanay/testing";
import { z } from "zod";

/** What a model reads of these messages, with and without the tool steps. @param {readonly import("yeanay").AnyMessage[]} messages */
async function read(messages) {
  const provider = scriptedProvider({ "A.": true });
  const client = new DecisionClient({ provider });
  await client.ask("A.", { messages, include: ["tool"] });
  await client.ask("A.", { messages });
  return provider.calls.map(({ state }) =>
    state.kind === "chat"
      ? state.messages.map(({ name, role, content }) => `${name ?? role}: ${content}`)
      : [],
  );
}

const STEPS = [
  ["user: Tidy up.", 'shell call: {"command":"ls"}', "shell result: a.txt", "assistant: Done."],
  ["user: Tidy up.", "assistant: Done."],
];

/**
 * @param {import("@anthropic-ai/sdk/resources").MessageParam[] | import("@google/genai").Content[] | import("openai/resources").ChatCompletionMessageParam[]
 *   | import("openai/resources/responses/responses").ResponseInput | import("@tanstack/ai").UIMessage[] | import("ai").UIMessage[]} messages
 */
export const takesEachByType = (messages) => new DecisionClient().turn({ messages });

test("TanStack AI's decide() takes the adapter", async () => {
  const provider = scriptedProvider({
    "A.": 0.9,
    Team: "billing",
    Risk: "high",
    "B.": { reason: "no_verdict" },
  });
  const adapter = evaluateAdapter(new DecisionClient({ provider }));
  const result = await decide({
    adapter,
    state: "I was charged twice.",
    questions: {
      a: boolean({ instructions: "A." }),
      team: choice({ instructions: "Team", options: { billing: "charges", other: null } }),
      risk: score({ instructions: "Risk", levels: ["low", "high"] }),
    },
  });
  assert.deepEqual([result.a.value, result.team.value, result.risk.value], [true, "billing", "high"]);
  await assert.rejects(
    decide({ adapter, state: "Hi.", questions: { b: boolean({ instructions: "B." }) }, debug: false }),
    isEvaluateError,
  );
});

test("the history of an OpenAI Agents SDK run is read", async () => {
  /** @type {import("@openai/agents").AgentOutputItem[]} */
  const outputs = [
    { type: "function_call", callId: "1", name: "shell", arguments: '{"command":"ls"}' },
    {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "Done." }],
    },
  ];
  const agent = new Agent({
    name: "Tidier",
    model: {
      getResponse: async () => ({ usage: new Usage(), output: outputs.splice(0, 1) }),
      getStreamedResponse: () => assert.fail("Not streamed."),
    },
    tools: [
      tool({
        name: "shell",
        description: "Runs it.",
        parameters: z.object({ command: z.string() }),
        execute: async () => "a.txt",
      }),
    ],
  });
  const { history } = await new Runner({ tracingDisabled: true }).run(agent, "Tidy up.");
  assert.deepEqual(await read(history), STEPS);
});

test("Mastra's stored messages are read", async () => {
  const call = { toolCallId: "1", toolName: "shell" };
  const list = new MessageList().add({ role: "user", content: "Tidy up." }, "input").add(
    [
      { role: "assistant", content: [{ type: "tool-call", ...call, input: { command: "ls" } }] },
      { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: "a.txt" } }] },
      { role: "assistant", content: "Done." },
    ],
    "response",
  );
  assert.deepEqual(await read(list.get.all.db()), STEPS);
});
