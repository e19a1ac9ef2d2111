import * as lenient from "../../../validation/lenient";
import type { Message } from "../../../window/message";
import { readMessage } from "../../../window/read-message";

const SHAREGPT_ROLES = new Map([
  ["gpt", "assistant"],
  ["chatgpt", "assistant"],
  ["bard", "assistant"],
  ["bing", "assistant"],
  ["function_call", "tool"],
  ["observation", "tool"],
]);

/** One message of any chat file, without the fields that are unset. A bad one throws. */
export function toMessage(value: unknown): Message {
  const fields = lenient.isFields(value) ? inOwnFields(value) : value;
  const { role, hidden, pieces } = readMessage(fields as object, "message");
  pieces();
  const set = Object.entries(fields as object).filter(
    ([name, one]) => name === "content" || (name !== "hidden" && !lenient.isBlank(one)),
  );
  // A framework's tool step has no role, and is known by its type.
  const named = role === "tool" && !(fields as Message).role ? {} : { role };
  return { ...Object.fromEntries(set), ...named, ...(hidden && { hidden }) } as Message;
}

function inOwnFields(fields: lenient.Fields): lenient.Fields {
  const { mes, name, extra, from, value } = fields;
  if (mes !== undefined) {
    const isNarrator = lenient.isFields(extra) && extra.type === "narrator";
    const role = isNarrator ? "system" : lenient.isTrue(fields.is_user) ? "user" : "assistant";
    // SillyTavern marks a message that is hidden from the model as `is_system`.
    return {
      role,
      name,
      content: lenient.isFields(mes) ? mes.message : mes,
      parts: lenient.isFields(extra) && extra.image ? [{ type: "image" }] : undefined,
      hidden: lenient.isTrue(fields.is_system),
    };
  }
  if (typeof from !== "string" || value === undefined)
    return { ...fields, hidden: lenient.isTrue(fields.hidden) };
  return { role: SHAREGPT_ROLES.get(from.trim().toLowerCase()) ?? from, name, content: value };
}
