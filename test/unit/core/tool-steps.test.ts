import { systemOne } from "@yeanay/systemone";
import { expect, test } from "vitest";
import { type AnyMessage, buildWindow, DecisionClient } from "yeanay";
import { createHandler } from "yeanay/server";
import { scriptedProvider } from "yeanay/testing";

const lines = (messages: AnyMessage[], include: "tool"[] = ["tool"]) =>
  buildWindow(messages, { include }).messages.map(({ name, role, content }) => `${name ?? role}: ${content}`);
const resultOf = (output: unknown) => ({ type: "function_call_result", name: "f", output });

const input = { command: "ls" };
const [name, json, output, said] = ["shell", JSON.stringify(input), "a.txt", "Done."];
const [done, ids] = [
  { type: "text", text: said },
  { toolCallId: "1", toolName: name },
];
const SHAPES = {
  "OpenAI chat": [
    {
      role: "assistant",
      content: null,
      tool_calls: [{ type: "function", id: "1", function: { name, arguments: json } }],
    },
    { role: "tool", tool_call_id: "1", content: output },
    { role: "assistant", content: said },
  ],
  Responses: [
    { type: "reasoning", summary: [] },
    { type: "function_call", call_id: "1", name, arguments: json },
    { type: "function_call_output", call_id: "1", output },
    { type: "message", role: "assistant", content: [{ type: "output_text", text: said }] },
  ],
  "Agents SDK": [
    { type: "function_call", callId: "1", name, arguments: json },
    { type: "function_call_result", callId: "1", name, output: { type: "text", text: output } },
    { role: "assistant", content: [{ type: "output_text", text: said }] },
  ],
  Anthropic: [
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Hm." },
        { type: "tool_use", id: "1", name, input },
      ],
    },
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "1", content: [{ type: "text", text: output }] }],
    },
    { role: "assistant", content: [done] },
  ],
  Gemini: [
    { role: "model", parts: [{ text: "Hm.", thought: true }, { functionCall: { name, args: input } }] },
    { parts: [{ functionResponse: { name, response: output } }] },
    { role: "model", parts: [{ text: said }] },
  ],
  ModelMessage: [
    { role: "assistant", content: [{ type: "tool-call", ...ids, input }] },
    { role: "tool", content: [{ type: "tool-result", ...ids, output: { type: "text", value: output } }] },
    { role: "assistant", content: [{ type: "reasoning", text: "Hm." }, done] },
  ],
  UIMessage: [
    {
      role: "assistant",
      parts: [{ type: "tool-shell", toolCallId: "1", state: "output-available", input, output }, done],
    },
  ],
  TanStack: [
    {
      role: "assistant",
      parts: [
        { type: "tool-call", id: "1", name, arguments: json, output },
        { type: "tool-result", toolCallId: "1", content: output },
        { type: "text", content: said },
      ],
    },
  ],
  LangChain: [
    { type: "ai", content: "", tool_calls: [{ id: "1", name, args: input }] },
    { type: "tool", tool_call_id: "1", content: output },
    { type: "ai", content: said },
  ],
  Mastra: [
    {
      role: "assistant",
      content: {
        format: 2,
        content: said,
        parts: [{ type: "tool-invocation", toolInvocation: { ...ids, args: input, result: output } }, done],
      },
    },
  ],
};

test.each(Object.entries(SHAPES))("%s: the steps are read with include, and only with it", (_, messages) => {
  expect([lines(messages), lines(messages, [])]).toEqual([
    [`shell call: ${json}`, "shell result: a.txt", "assistant: Done."],
    ["assistant: Done."],
  ]);
});

test.each([
  { type: "file", source: "/var/data", action: "delete" },
  { type: "text", text: "hi", to: "everyone" },
  { type: "json", value: "{}" },
])("the arguments %j are read as they are", (input) => {
  expect(lines([{ role: "assistant", content: [{ type: "tool_use", name: "f", input }] }])).toEqual([
    `f call: ${JSON.stringify(input)}`,
  ]);
});

test.each([
  [[{ type: "document", source: "wiki" }], '[{"type":"document","source":"wiki"}]'],
  [{ type: "json", value: 1, path: "a" }, '{"type":"json","value":1,"path":"a"}'],
  [{ type: "json", value: [{ type: "text", text: "a" }] }, '[{"type":"text","text":"a"}]'],
  [new Map([["a", new Error("full")]]), '{"a":{"name":"Error","message":"full"}}'],
  [{ type: "file", file: { data: "QkFTRQ" } }, '""'],
  [
    {
      type: "content",
      value: [
        { type: "image-data", data: "QkFTRQ" },
        { type: "file-url", url: "u" },
      ],
    },
    '{"type":"file-url","url":"u"}',
  ],
])("a result keeps its data and loses its bytes (%#)", (output, text) => {
  expect(lines([resultOf(output)])).toEqual([`f result: ${text}`]);
});

test("a result that has no JSON is refused by its index", () => {
  const circular: unknown[] = [];
  circular.push(circular);
  expect(() => lines([resultOf("a"), resultOf(circular)])).toThrow("messages[1]");
});

test("OpenAI's own tools and MCP are read, and a generated picture is not", () => {
  expect(
    lines([
      { type: "shell_call", call_id: "1", action: { commands: ["ls"] } },
      { type: "shell_call_output", call_id: "1", output: "a.txt" },
      { type: "image_generation_call", id: "2", result: "QkFTRQ" },
      { type: "mcp_approval_request", id: "3", name: "drop", arguments: "{}" },
    ]),
  ).toEqual(['shell call: {"commands":["ls"]}', "shell result: a.txt", "drop call: {}"]);
});

test("a call that was denied says so", () => {
  const part = { type: "tool-f", toolCallId: "1", state: "output-denied", input: {} };
  expect(lines([{ role: "assistant", parts: [part] }])).toEqual([
    "f call: {}",
    "f result: The call was denied.",
  ]);
});

test.each([
  { role: "assistant", content: [{ type: "toolResult", content: "secret" }] },
  { role: "assistant", content: [{ type: "code_execution_result", content: "secret" }] },
  { role: "assistant", content: [{ part_kind: "tool-return", content: "secret" }] },
  { role: "ipython", content: "secret" },
])("the output in %j needs include", (message) => {
  expect([lines([message], []), lines([message])]).toEqual([[], ["tool result: secret"]]);
});

test("a server's model reads the steps as the caller's would, and records whole", async () => {
  const provider = scriptedProvider({ "A.": true });
  const handler = createHandler(new DecisionClient({ provider }));
  const client = new DecisionClient({
    provider: systemOne({
      baseUrl: "http://localhost",
      fetch: (input, init) => handler(new Request(input, init)),
    }),
  });
  const messages = [{ type: "function_call", name: "f", arguments: "{}" }, resultOf("ok")];
  const records = [
    [{ name: "Pump", parts: ["seal"] }],
    [{ type: "refund_request" }],
    [{ type: "sales_call" }],
  ];
  await client.ask("A.", { messages, include: ["tool"] });
  for (const state of records) await client.ask("A.", { state });
  expect(provider.calls.map(({ state }) => state)).toMatchObject([
    { messages: buildWindow(messages, { include: ["tool"] }).messages },
    ...records.map((value) => ({ value })),
  ]);
});
