import { expect, test } from "vitest";
import { readChatFile } from "../../../src/cli/chat-flags";
import { file, folder, jsonLines } from "./files";

const messages = [
  { role: "assistant", name: "Zoé", content: "The café is closing.\nComing?" },
  { role: "user", name: "Sam", content: "I draw my sword." },
];
const chat = { messages, char: "Zoé", user: "Sam" };

test.each([
  ["a JSON array", JSON.stringify(messages)],
  ["an indented array", JSON.stringify(messages, null, 2)],
  ["a chat completion request", JSON.stringify({ model: "any", messages }, null, 2)],
  ["a request on one line", JSON.stringify({ model: "any", messages })],
  ["JSON Lines", jsonLines(messages)],
  [
    "Windows line ends, blank lines and a BOM",
    `\uFEFF\r\n${jsonLines(messages).replace("\n", "\r\n\r\n")}\r\n`,
  ],
  ["UTF-16 from PowerShell", Buffer.from(`\uFEFF${jsonLines(messages)}`, "utf16le")],
  ["roles in capitals", jsonLines(messages.map((each) => ({ ...each, role: each.role.toUpperCase() })))],
  ["nulls for what is unset", jsonLines(messages.map((each) => ({ ...each, id: null, hidden: null })))],
])("reads %s", async (_, content) => {
  expect(await readChatFile(file("chat", content))).toEqual(chat);
});

test("reads a SillyTavern export, whose system messages are hidden", async () => {
  expect(await readChatFile("test/fixtures/chats/sillytavern.jsonl")).toEqual({
    ...chat,
    messages: [...messages, { role: "assistant", name: "Note", content: "Out of character.", hidden: true }],
  });
});

test("declared names win over those of the messages", async () => {
  const header = { user_name: "Samuel", character_name: "Narrator" };
  const names = { char: "Narrator", user: "Samuel" };
  expect(
    await readChatFile(file("old.jsonl", jsonLines([header, { mes: "Hi", name: "Zoé" }]))),
  ).toMatchObject(names);
  expect(await readChatFile(file("chat.json", JSON.stringify({ ...names, messages })))).toMatchObject(names);
});

test.each([
  ["", "it is empty"],
  ["[]", "holds no messages"],
  [jsonLines([{ messages }, { messages }]), "2 chats. Choose one with --conversation"],
  [`${jsonLines(messages)}\n{"role":`, "line 3: it is not valid JSON"],
  ['[{"role":"user","text":"Hi"}]', "message 1: it has neither content nor parts"],
  ['{"content":"Hi"}', "line 1: it needs a role"],
  ["Sam: Hi", "is not valid JSON"],
  [Buffer.from(jsonLines(messages), "latin1"), "Save it as UTF-8"],
])("refuses a bad file, naming the cause (%#)", async (content, cause) => {
  const path = file("bad", content);
  await expect(readChatFile(path)).rejects.toThrow(`${path}: `);
  await expect(readChatFile(path)).rejects.toThrow(cause);
});

test("names a missing file and a folder", async () => {
  await expect(readChatFile(`${folder}/none`)).rejects.toThrow("there is no such file");
  await expect(readChatFile(folder)).rejects.toThrow("this is a folder");
});
