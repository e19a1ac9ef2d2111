import type { Names } from "../questions/names";
import { optionError } from "../validation/errors";

/** One part of a message. Only text, and a tool's result, reach the model. */
export interface MessagePart {
  readonly type: string;
  readonly text?: string;
  readonly output?: unknown;
}

/** A chat message. OpenAI and AI SDK messages fit as they are. */
export interface Message {
  /** Such as "user" or "assistant". System and tool messages are sent only if `include` names them. */
  readonly role: string;
  /** The text, or its parts. Images and files are left out, and a message without text is skipped. */
  readonly content?: string | readonly MessagePart[] | null;
  /** Read where there is no `content`, as in the AI SDK's UI messages. */
  readonly parts?: readonly MessagePart[];
  /** The speaker. Default: the `user` or `char` option, by role. */
  readonly name?: string;
  /** A stable id, by which a turn tells a new message from a regenerated or edited one. */
  readonly id?: string | number;
  /** A hidden message is never sent, and does not count towards the depth. */
  readonly hidden?: boolean;
}

/** A message as the model reads it. */
export interface WindowMessage {
  readonly role: string;
  readonly name?: string;
  readonly content: string;
}

export interface MessageSelection extends Names {
  /**
   * How many of the newest messages the model reads, 1 to 200. Hidden and blank ones do not count.
   * If they exceed the provider's `tokenBudget`, the oldest are dropped. Default: 5.
   */
  depth?: number;
  /** Also sends messages of these roles, as in `["system", "tool"]`. Default: neither is sent. */
  include?: readonly ("system" | "tool")[];
}

export const DEFAULT_DEPTH = 5;
export const MAX_DEPTH = 200;

const OPT_IN_ROLES = new Map<string, "system" | "tool">([
  ["system", "system"],
  ["developer", "system"],
  ["tool", "tool"],
  ["function", "tool"],
]);

export function messageText({ content, parts }: Message): string {
  const body = content ?? parts ?? "";
  if (typeof body === "string") return body;
  if (!Array.isArray(body))
    throw optionError("messages", "a message's content must be a string or an array of parts");
  return body.map(partText).filter(Boolean).join("\n");
}

function partText(part: MessagePart): string {
  if (part?.type === "tool-result") return JSON.stringify(part.output) ?? "";
  return /^(input_|output_)?text$/.test(part?.type) && typeof part.text === "string" ? part.text : "";
}

/** The message as the model would read it, or nothing if it is hidden, left out by role or without text. */
export function toWindowMessage(message: Message, selection: MessageSelection): WindowMessage | undefined {
  if (typeof message?.role !== "string") throw optionError("messages", "each message needs a role");
  const { role } = message;
  const optIn = OPT_IN_ROLES.get(role);
  if (message.hidden || (optIn && !selection.include?.includes(optIn))) return undefined;
  const content = messageText(message);
  if (!/\S/.test(content)) return undefined;
  const name =
    message.name?.trim() || (role === "user" ? selection.user : role === "assistant" && selection.char);
  // Servers refuse a whole request over one lone surrogate.
  return { role, ...(name && { name: name.toWellFormed() }), content: content.toWellFormed() };
}

/** The newest visible messages, oldest first. Walks from the end, so a long chat costs no more than a short one. */
export function recentMessages(messages: readonly Message[], selection: MessageSelection): WindowMessage[] {
  const { depth = DEFAULT_DEPTH } = selection;
  const recent: WindowMessage[] = [];
  for (let index = messages.length - 1; index >= 0 && recent.length < depth; index--) {
    const message = toWindowMessage(messages[index] as Message, selection);
    if (message) recent.push(message);
  }
  return recent.reverse();
}
