import * as z from "zod/mini";
import { parseOptions, wholeNumber } from "../validation/parse";
import { fitByEstimate } from "./fit";
import type { AnyMessage, MessageSelection, WindowMessage } from "./message";
import { MAX_TOKEN_BUDGET, messagesSchema, selectionShape } from "./options";
import { recentMessages } from "./recent-messages";

export interface WindowOptions extends MessageSelection {
  /** The most estimated tokens to keep, 1 to 30,000. Past it, the oldest text is cut. Default: 30,000. */
  tokenBudget?: number;
}

export interface MessageWindow {
  /** What would be sent, oldest first. Empty if nothing fits. */
  readonly messages: readonly WindowMessage[];
  /** The estimated size of what would be sent. */
  readonly tokens: number;
  /** The messages within the depth that the budget left out. */
  readonly dropped: readonly WindowMessage[];
  /** Whether the newest message lost its beginning. */
  readonly truncated: boolean;
}

const windowOptions = z.strictObject({
  ...selectionShape,
  tokenBudget: z.optional(wholeNumber(1, MAX_TOKEN_BUDGET)),
});

/** Shows what a model would read of a chat, and what would be dropped. */
export function buildWindow(messages: readonly AnyMessage[], options: WindowOptions = {}): MessageWindow {
  const { tokenBudget = MAX_TOKEN_BUDGET, ...selection } = parseOptions(windowOptions, options);
  const recent = recentMessages(parseOptions(messagesSchema, messages, "messages"), selection);
  const fitted = fitByEstimate({ kind: "chat", messages: recent }, tokenBudget);
  const kept = fitted?.state.messages ?? [];
  return {
    messages: kept,
    tokens: fitted?.tokens ?? 0,
    dropped: recent.slice(0, recent.length - kept.length),
    truncated: kept.length === 1 && kept[0]?.content !== recent.at(-1)?.content,
  };
}
