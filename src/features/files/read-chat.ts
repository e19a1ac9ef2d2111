import { type Fields, isFields } from "../../validation/is-object";
import { type ExportFile, invalidFile, openFile } from "../../validation/open-file";
import type { Message } from "../../window/message";
import { openBranch } from "./chat/chatgpt";
import { toMessage } from "./chat/message";
import type { ImportProblem } from "./export-file";

export interface Conversation {
  readonly messages: Message[];
  /** As the file declares it, else the name on the newest assistant message. */
  readonly char?: string;
  /** As the file declares it, else the name on the newest user message. */
  readonly user?: string;
  readonly title?: string;
}

/** A file's first conversation, and all of them. */
export interface ImportedChat extends Conversation {
  readonly chats: Conversation[];
  readonly problems: ImportProblem[];
}

type Item = readonly [place: string, value: unknown];

/**
 * Reads a chat of SillyTavern, ShareGPT, OpenAI's JSON Lines, ChatGPT's export, or a list of messages. A file
 * without any message throws; a bad line or message among others is listed in `problems`.
 */
export function readChat(file: ExportFile): ImportedChat {
  const records = openFile(file, "chat");
  const [{ value: only }] = records;
  const isList = records.length === 1 && Array.isArray(only);
  const noun = isList && only.some(isConversation) ? "conversation" : "message";
  const items = isList
    ? numbered(noun, only)
    : records.map(({ value, line = 1 }): Item => [`line ${line}`, value]);
  const problems: ImportProblem[] = [];
  const all = items.some(([, value]) => isConversation(value))
    ? items.map((item) => toConversation(item[1], messagesIn(item, items.length > 1), problems))
    : [fromLines(items, problems)];
  const chats = all.filter(({ messages }) => messages.length > 0);
  if (!chats[0]) throw invalidFile(problems[0]?.message ?? "it holds no messages.");
  return { ...chats[0], chats, problems };
}

const numbered = (noun: string, values: readonly unknown[]): Item[] =>
  values.map((value, at) => [`${noun} ${at + 1}`, value]);

function isConversation(value: unknown): value is Fields {
  return isFields(value) && (Array.isArray(value.messages ?? value.conversations) || isFields(value.mapping));
}

function messagesIn([place, value]: Item, isOneOfMany: boolean): Item[] {
  if (!isConversation(value)) return [[place, value === undefined ? value : {}]];
  const list = value.messages ?? value.conversations;
  const items = Array.isArray(list) ? numbered("message", list) : openBranch(value);
  const system: Item[] =
    typeof value.system === "string" && value.system
      ? [["system", { role: "system", content: value.system }]]
      : [];
  return [...system, ...items].map(([within, one]) => [isOneOfMany ? `${place}, ${within}` : within, one]);
}

/** SillyTavern's first line is a header, which group chats may lack. */
function fromLines(items: readonly Item[], problems: ImportProblem[]): Conversation {
  const head = items[0]?.[1];
  const isHeader = isFields(head) && !("mes" in head) && ("user_name" in head || "chat_metadata" in head);
  return isHeader ? toConversation(head, items.slice(1), problems) : toConversation({}, items, problems);
}

function toConversation(given: unknown, items: readonly Item[], problems: ImportProblem[]): Conversation {
  const messages = items.flatMap(([field, value]) => {
    try {
      return toMessage(value);
    } catch (error) {
      const problem =
        value === undefined ? "it is not valid JSON" : (error as Error).message.replace(/^[^:]*: /, "");
      problems.push({ field, message: `${field}: ${problem}. It was left out.` });
      return [];
    }
  });
  const header = isFields(given) ? given : {};
  const nameOf = (role: string, declared: unknown): string | undefined =>
    // Recent SillyTavern versions write "unused" for both names.
    typeof declared === "string" && declared && declared !== "unused"
      ? declared
      : messages.findLast((message) => message.role === role && !message.hidden)?.name;
  return {
    messages,
    char: nameOf("assistant", header.char ?? header.character_name),
    user: nameOf("user", header.user ?? header.user_name),
    ...(typeof header.title === "string" && { title: header.title }),
  };
}
