import { BaseDecisionModel } from "@langchain/core/decisions";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { expect, test } from "vitest";
import { DecisionClient } from "yeanay";
import { decisionModel } from "yeanay/langchain";
import { scriptedProvider } from "yeanay/testing";

const provider = scriptedProvider({ "A.": 0.9, Team: "billing", Risk: "high", "B.": { reason: "timeout" } });
const model = decisionModel(new DecisionClient({ provider }));
const a = { type: "noul", instructions: "A." } as const;

test("LangChain gets each type of answer, and its messages are read as a chat", async () => {
  const { answers } = await model.withRetry().invoke({
    state: [
      new HumanMessage("Tidy up."),
      new AIMessage({ content: "", tool_calls: [{ id: "1", name: "shell", args: { command: "ls" } }] }),
      new ToolMessage({ content: "a.txt", tool_call_id: "1" }),
    ],
    questions: {
      a,
      team: { type: "choice", instructions: "Team", criteria: { billing: "charges", other: null } },
      risk: { type: "score", instructions: "Risk", criteria: ["low", "high"] },
    },
  });
  expect(model).toBeInstanceOf(BaseDecisionModel);
  expect(answers).toMatchObject({
    a: { noul: 0.9 },
    team: { choice: "billing", confidence: 1 },
    risk: { score: 1 },
  });
  expect(provider.calls.at(-1)?.state).toMatchObject({
    messages: [{ role: "user" }, { name: "shell call" }, { name: "shell result" }],
  });
});

test("a message deep in a state is who said what", async () => {
  await model.invoke({ state: { ticket: { last: new HumanMessage("Hi.") } }, questions: { a } });
  expect(provider.calls.at(-1)?.state).toEqual({
    kind: "data",
    value: { ticket: { last: { role: "user", content: "Hi." } } },
  });
});

test("a missing answer or a box rejects", async () => {
  await expect(
    model.invoke({ state: "Hi.", questions: { b: { ...a, instructions: "B." } } }),
  ).rejects.toMatchObject({ reason: "timeout" });
  await expect(
    model.invoke({ state: "Hi.", questions: { b: { type: "box", instructions: "A cat" } } }),
  ).rejects.toThrow("Pictures");
});
