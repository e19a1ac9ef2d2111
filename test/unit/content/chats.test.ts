import { expect, it } from "vitest";
import { readChat } from "yeanay/features";

const lines = (...values: unknown[]) => values.map((value) => JSON.stringify(value)).join("\r\n");
const said = (file: string | object) =>
  readChat(file).messages.map(({ role, content, hidden }) => `${hidden ? "hidden " : ""}${role}: ${content}`);
const PAIR = ["user: Hi", "assistant: Hello"];

it("reads SillyTavern's flags as they are written", () => {
  const file = lines(
    { name: "Sam", is_user: true, is_system: "", mes: "Hi", send_date: "2024-7-12@01h31m37s" },
    { name: "Mira", is_user: false, mes: { message: "Hello" }, swipes: ["No", "Hello"], swipe_id: 1 },
    { name: "System", mes: "Rain.", extra: { type: "narrator" } },
    { name: "Bram", is_system: true, mes: "Aside." },
  );
  expect(said(file)).toEqual([...PAIR, "system: Rain.", "hidden assistant: Aside."]);
  expect(readChat(file)).toMatchObject({ char: "Mira", user: "Sam", problems: [] });
});

it("reads each conversation of ShareGPT, as an array or as lines", () => {
  const one = {
    conversations: [
      { from: "human", value: "Hi" },
      { from: "gpt", value: "Hello" },
    ],
  };
  for (const file of [[one, one], lines(one, one)])
    expect([said(file), readChat(file).chats.length]).toEqual([PAIR, 2]);
});

it("keeps the tool calls of OpenAI's lines", () => {
  const call = {
    role: "assistant",
    content: null,
    tool_calls: [{ type: "function", function: { name: "ls", arguments: "{}" } }],
  };
  expect(readChat(lines({ messages: [call] }, { messages: [call] })).messages).toEqual([call]);
});

it("follows the open branch of ChatGPT's export", () => {
  const node = (parent: string, role: string, text: string, more = {}) => ({
    parent,
    message: {
      author: { role },
      content: { content_type: "multimodal_text", parts: [{ asset_pointer: "x" }, text] },
      ...more,
    },
  });
  const mapping = {
    root: { parent: "e", message: null },
    a: node("root", "system", "Secret", { metadata: { is_visually_hidden_from_conversation: true } }),
    b: node("a", "user", "Hi"),
    c: node("b", "assistant", "search()", { recipient: "browser" }),
    d: node("c", "tool", "Found"),
    e: node("d", "assistant", "Hello"),
    old: node("b", "assistant", "Regenerated"),
  };
  const file = [{ title: "Greeting", current_node: "e", mapping }];
  expect([said(file), readChat(file).title]).toEqual([PAIR, "Greeting"]);
});

it("loses only a bad line, and says which", () => {
  const { messages, problems } = readChat(`${lines({ mes: "Hi" }, { text: "?" })}\n{"mes": "Cut`);
  expect([messages.length, problems.map(({ field }) => field)]).toEqual([1, ["line 2", "line 3"]]);
});

it("a bad first conversation does not lose the others", () => {
  const file = [{ conversations: null }, { conversations: [{ from: "human", value: "Hi" }] }];
  expect([said(file), readChat(file).problems.length]).toEqual([["user: Hi"], 1]);
});
