import { type Fields, isFields } from "../validation/is-object";
import type { AnyMessage } from "./message";
import { readMessage } from "./read-message";

const CHAT_FIELDS = ["recent_messages", "messages"];

/**
 * What another protocol's `state` is about. A list of messages is read as a chat, so that it is cut to fit and not
 * refused as too large; so is an object that holds one, and its other fields become the facts.
 */
export function toSubject(
  state: unknown,
): { messages: readonly AnyMessage[]; facts?: Fields } | { state: unknown } {
  if (isChat(state)) return { messages: state };
  const field = isFields(state) && CHAT_FIELDS.find((name) => isChat(state[name]));
  if (!field) return { state };
  const { [field]: messages, ...facts } = state;
  return { messages: messages as AnyMessage[], ...(Object.keys(facts).length > 0 && { facts }) };
}

function isChat(value: unknown): value is AnyMessage[] {
  try {
    const read = Array.isArray(value) ? value.map((item) => readMessage(item, 0)) : [];
    // A list of records may have a `type` such as "sales_call", which alone makes no chat.
    return (
      read.every(({ pieces }) => pieces()) &&
      read.some(({ role }, at) => role !== "tool" || (value as Fields[])[at]?.role)
    );
  } catch {
    return false;
  }
}
