import type { Command } from "@commander-js/extra-typings";
import { type Conversation, readChat } from "../features/files/read-chat";
import type { Message, MessageSelection } from "../window/message";
import { type Parent, toNumber, withoutUndefined } from "./flags";
import { count } from "./format";
import { type ProviderFlags, providerCommand } from "./provider-flags";
import { readWith } from "./read-text";

type ChatFlags = {
  chat?: string;
  conversation?: number;
  text?: string;
  char?: string;
  user?: string;
  depth?: number;
};

/** Adds a command that asks a provider about a chat. */
export function chatCommand(parent: Parent, name: string): Command<[], ProviderFlags & ChatFlags> {
  return providerCommand(parent, name)
    .option(
      "-c, --chat <file>",
      "a chat as JSON, JSON Lines, or from SillyTavern or ChatGPT; - for standard input",
    )
    .option("--conversation <number>", "which chat of a file that holds several, from 1", toNumber)
    .option("-t, --text <message>", "a user message, added after the chat if there is one")
    .option("--char <name>", "the responding character (default: from the chat)")
    .option("--user <name>", "the user (default: from the chat)")
    .option("--depth <1-200>", "how many of the newest messages are read (default: 5)", toNumber);
}

/** Nothing if neither a chat nor a message was given. */
export async function chatOf({
  chat,
  conversation,
  text,
  char,
  user,
  depth,
}: ChatFlags): Promise<(MessageSelection & { messages: Message[] }) | undefined> {
  if (chat === undefined && !text?.trim()) return undefined;
  const file = chat === undefined ? { messages: [] } : await readChatFile(chat, conversation);
  const added = text ? [{ role: "user", content: text }] : [];
  return { ...file, ...withoutUndefined({ char, user, depth }), messages: [...file.messages, ...added] };
}

/** Refuses a file with a bad message, since an answer about the rest would mislead. */
export function readChatFile(path: string, conversation?: number): Promise<Omit<Conversation, "title">> {
  return readWith(path, (text) => {
    const { chats, problems } = readChat(text);
    if (problems[0]) throw new Error(problems[0].message.replace(" It was left out.", ""));
    const chosen = chats[(conversation ?? (chats.length === 1 ? 1 : 0)) - 1];
    if (!chosen) throw new Error(`it holds ${count(chats.length, "chat")}. Choose one with --conversation.`);
    return { messages: chosen.messages, char: chosen.char, user: chosen.user };
  });
}
