import type { Command } from "@commander-js/extra-typings";
import type { Message, MessageSelection } from "../window/message";
import { type Parent, toNumber, withoutUndefined } from "./flags";
import { type ProviderFlags, providerCommand } from "./provider-flags";
import { readChat } from "./read-chat";

type ChatFlags = { chat?: string; text?: string; char?: string; user?: string; depth?: number };

/** Adds a command that asks a provider about a chat. */
export function chatCommand(parent: Parent, name: string): Command<[], ProviderFlags & ChatFlags> {
  return providerCommand(parent, name)
    .option("-c, --chat <file>", "a chat as JSON, JSON Lines or a SillyTavern export; - for standard input")
    .option("-t, --text <message>", "a user message, added after the chat if there is one")
    .option("--char <name>", "the responding character (default: from the chat)")
    .option("--user <name>", "the user (default: from the chat)")
    .option("--depth <1-200>", "how many of the newest messages are read (default: 5)", toNumber);
}

/** Nothing if neither a chat nor a message was given. */
export async function chatOf({
  chat,
  text,
  char,
  user,
  depth,
}: ChatFlags): Promise<(MessageSelection & { messages: Message[] }) | undefined> {
  if (chat === undefined && !text?.trim()) return undefined;
  const file = chat === undefined ? { messages: [] } : await readChat(chat);
  const added = text ? [{ role: "user", content: text }] : [];
  return { ...file, ...withoutUndefined({ char, user, depth }), messages: [...file.messages, ...added] };
}
