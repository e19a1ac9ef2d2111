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
    return Array.isArray(value) && value.length > 0 && value.every((item) => readMessage(item, 0).pieces());
  } catch {
    return false;
  }
}
