import {
  type AnyMessage,
  DEFAULT_DEPTH,
  MAX_DEPTH,
  type MessageSelection,
  type WindowMessage,
} from "./message";
import { type ReadMessage, readMessage, readMessageOrSkip, textIn } from "./read-message";
import type { Piece, ToolStep } from "./read-part";
import { stepText } from "./step-text";
import { hasText, tidy } from "./tidy";

/** An array, or anything else that gives a message by its index. */
export interface Chat {
  readonly length: number;
  at(index: number): AnyMessage | undefined;
}

/** The newest visible messages, oldest first. Walks from the end, so a long chat costs no more than a short one. */
export function recentMessages(chat: Chat, selection: MessageSelection): WindowMessage[] {
  const { depth = DEFAULT_DEPTH } = selection;
  const recent: WindowMessage[][] = [];
  for (let index = chat.length - 1; index >= 0 && recent.length < depth; index--) {
    const shown = windowMessagesAt(chat, index, selection);
    if (shown.length > 0) recent.push(shown);
  }
  return recent.reverse().flat();
}

/** What a visible message says, without any tool's step. */
export function spokenAt(
  chat: Chat,
  index: number,
  { char, user }: MessageSelection,
): WindowMessage | undefined {
  return windowMessagesAt(chat, index, { char, user })[0];
}

/** Nothing for a message that is hidden, left out by role or without text, and one more for each tool's step. */
function windowMessagesAt(chat: Chat, index: number, selection: MessageSelection): WindowMessage[] {
  const message = readMessage(chat.at(index) as AnyMessage, index);
  const { role, hidden } = message;
  if (hidden || ((role === "system" || role === "tool") && !selection.include?.includes(role))) return [];
  const pieces = message.pieces();
  const steps = selection.include?.includes("tool") ? distinctSteps(pieces) : [];
  const shown: WindowMessage[] = [];
  let from = 0;
  for (const step of steps) {
    const at = pieces.indexOf(step, from);
    shown.push(...said(message, pieces.slice(from, at), selection), stepMessage(step, chat, index));
    from = at;
  }
  return [...shown, ...said(message, pieces.slice(from), selection)];
}

function said({ role, name: own }: ReadMessage, pieces: Piece[], names: MessageSelection): WindowMessage[] {
  const content = textIn(pieces);
  if (!hasText(content)) return [];
  const name = own || (role === "user" ? names.user : role === "assistant" && names.char);
  return [{ role, ...(name && { name: tidy(name) }), content: tidy(content) }];
}

function stepsIn(pieces: readonly Piece[]): ToolStep[] {
  return pieces.filter((piece) => typeof piece === "object" && "callId" in piece);
}

/** LangChain lists a call both in the content and beside it, and TanStack a result in two parts. */
function distinctSteps(pieces: readonly Piece[]): ToolStep[] {
  const seen = new Set<string>();
  return stepsIn(pieces).filter(({ kind, callId }) => !callId || seen.size < seen.add(kind + callId).size);
}

/** The built-in model was trained on these names. */
function stepMessage(step: ToolStep, chat: Chat, index: number): WindowMessage {
  const tool = step.tool ?? toolOfCall(step.callId, chat, index) ?? "tool";
  const text = stepText(step, `messages[${index}]`);
  return { role: "tool", name: tidy(`${tool} ${step.kind}`), content: hasText(text) ? tidy(text) : '""' };
}

function toolOfCall(callId: unknown, chat: Chat, from: number): unknown {
  for (let index = from; callId && index >= Math.max(0, from - MAX_DEPTH); index--) {
    const steps = stepsIn(readMessageOrSkip(chat.at(index))?.pieces() ?? []);
    const call = steps.find((step) => step.callId === callId && step.tool);
    if (call) return call.tool;
  }
  return undefined;
}
