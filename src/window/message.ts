import type { Names } from "../questions/names";

/** One part of a message. Only text, and with `include` tool calls and results, reach the model. */
export interface MessagePart {
  readonly type: string;
  readonly text?: string;
  readonly output?: unknown;
}

/** A chat message in yeanay's own shape. */
export interface Message {
  /** Such as "user" or "assistant". System and tool messages are sent only if `include` names them. */
  readonly role: string;
  /** The text, or its parts. Images and files are left out, and a message without text is skipped. */
  readonly content?: string | readonly MessagePart[] | null;
  /** Read where `content` has no text, as in the AI SDK's UI messages. */
  readonly parts?: readonly MessagePart[];
  /** The speaker. Default: the `user` or `char` option, by role. */
  readonly name?: string;
  /** A stable id, by which a turn tells a new message from a regenerated or edited one. */
  readonly id?: string | number;
  /** A hidden message is never sent, and does not count towards the depth. */
  readonly hidden?: boolean;
}

/**
 * A {@link Message}, or one of OpenAI's, Anthropic's or Google's SDK, the OpenAI Agents SDK, the AI SDK, TanStack AI,
 * LangChain or Mastra, as it is. One of an unknown shape throws, with its index.
 */
export type AnyMessage = Message | object;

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
  /** Also sends system messages, or tool calls and their results, as in `["tool"]`. Default: neither is sent. */
  include?: readonly ("system" | "tool")[];
}

export const DEFAULT_DEPTH = 5;
export const MAX_DEPTH = 200;
