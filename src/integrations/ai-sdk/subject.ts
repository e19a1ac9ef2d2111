import * as z from "zod/mini";
import { optionError } from "../../validation/errors";
import type { Message } from "../../window/message";
import type { SdkStatePart } from "./specification";

const messageSchema = z.union([
  z.looseObject({
    role: z.string(),
    name: z.optional(z.string()),
    content: z.union([z.string(), z.array(z.any())]),
  }),
  z.looseObject({ role: z.string(), name: z.optional(z.string()), parts: z.array(z.any()) }),
]);
const messagesSchema = z.array(messageSchema).check(z.minLength(1));
const chatSchema = z.union([messagesSchema, z.strictObject({ messages: messagesSchema })]);

/** What a call is about. A bare chat is read as one, so that it is cut to fit and not refused as too large. */
export function toSubject(
  parts: readonly SdkStatePart[],
): { messages: readonly Message[] } | { state: unknown } {
  const values = parts.map((part) => {
    if (part.type === "file") throw optionError("state", "a decision model reads text and JSON, not files");
    return part.type === "text" ? part.text : part.value;
  });
  if (values.every((value) => typeof value === "string")) return { state: values.join("\n\n") };
  const state = (values.length === 1 ? values[0] : undefined) ?? values;
  const chat = chatSchema.safeParse(state).data;
  if (!chat) return { state };
  return { messages: Array.isArray(chat) ? chat : chat.messages };
}
