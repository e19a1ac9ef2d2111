import * as z from "zod/mini";
import { isObject } from "../validation/is-object";
import { check } from "../validation/parse";
import type { Message } from "../window/message";
import { parseJson, readWith } from "./read-text";

/** A chat file's content, ready to be spread into a call's options. */
export interface ChatFile {
  readonly messages: Message[];
  /** As the file declares it, else the name on the newest assistant message. */
  readonly char?: string;
  /** As the file declares it, else the name on the newest user message. */
  readonly user?: string;
}

interface Entry {
  readonly value: unknown;
  readonly place: string;
}

const text = z.nullish(z.string());
const flag = z.nullish(z.boolean());
const parts = z.array(z.looseObject({ type: z.string() }));

const messageSchema = z
  .object({
    role: z.string().check(z.trim(), z.toLowerCase(), z.minLength(1)),
    content: z.nullish(z.union([z.string(), parts], "expected text or an array of parts")),
    parts: z.optional(parts),
    tool_calls: z.optional(z.unknown()),
    name: text,
    id: z.nullish(z.union([z.string(), z.number()], "expected text or a number")),
    hidden: flag,
  })
  .check(
    z.refine((message) => message.content !== undefined || message.parts || message.tool_calls, {
      path: ["content"],
      error: "it is missing",
    }),
  );
const sillyTavernSchema = z.object({ mes: z.string(), name: text, is_user: flag, is_system: flag });
const headerSchema = z.object({ char: text, user: text, character_name: text, user_name: text });
const wrapperSchema = z.object({ messages: z.array(z.unknown()) });

/** Reads a chat saved as JSON, as JSON Lines or by SillyTavern. An error names the file, the place and the field. */
export function readChat(path: string): Promise<ChatFile> {
  return readWith(path, (source) => {
    const { header, entries } = toEntries(source);
    const messages = entries.map(toMessage);
    if (messages.length === 0) throw new Error("it holds no messages");
    const names = parse(headerSchema, header ?? { value: {}, place: "" });
    const nameOf = (role: string, declared?: string | null): string | undefined =>
      // Recent SillyTavern versions write "unused" for both names.
      declared && declared !== "unused"
        ? declared
        : messages.findLast((message) => message.role === role && !message.hidden)?.name;
    return {
      messages,
      char: nameOf("assistant", names.char ?? names.character_name),
      user: nameOf("user", names.user ?? names.user_name),
    };
  });
}

function toEntries(source: string): { header?: Entry; entries: Entry[] } {
  const values = toValues(source);
  const [first] = values;
  const numbered = (list: unknown[]): Entry[] =>
    list.map((value, index) => ({ value, place: `message ${index + 1}` }));
  const wrapper = values.length === 1 ? wrapperSchema.safeParse(first?.value).data : undefined;
  if (wrapper) return { header: first, entries: numbered(wrapper.messages) };
  const entries = values.length === 1 && Array.isArray(first?.value) ? numbered(first.value) : values;
  const [head, ...rest] = entries;
  const hasHeader = has(head?.value, "user_name") || has(head?.value, "chat_metadata");
  return hasHeader ? { header: head, entries: rest } : { entries };
}

/** The whole text as one value, or else a value for each line. */
function toValues(source: string): Entry[] {
  const lines = source
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line: line.trim(), place: `line ${index + 1}` }))
    .filter(({ line }) => line);
  const isLines = lines.length === 0 || /^\{.*\}$/s.test(lines[0]?.line ?? "");
  return isLines
    ? lines.map(({ line, place }) => ({ value: parseJson(line, place), place }))
    : [{ value: parseJson(source), place: "the chat" }];
}

function toMessage(entry: Entry): Message {
  if (has(entry.value, "mes")) {
    const { mes, name, is_user, is_system } = parse(sillyTavernSchema, entry);
    // SillyTavern marks a message that was hidden from the model as `is_system`.
    const role = is_user ? "user" : "assistant";
    return { role, content: mes, ...(name && { name }), ...(is_system && { hidden: true }) };
  }
  const { role, content, parts, name, id, hidden } = parse(messageSchema, entry);
  return {
    role,
    content: content ?? parts ?? "",
    ...(name && { name }),
    ...(id !== null && id !== undefined && { id }),
    ...(hidden && { hidden }),
  };
}

function has(value: unknown, key: string): boolean {
  return isObject(value) && key in value;
}

function parse<T>(schema: z.ZodMiniType<T>, { value, place }: Entry): T {
  const result = check(schema, value);
  if ("value" in result) return result.value;
  throw new Error(`${place}${result.field && `, "${result.field}"`}: ${result.problem}`);
}
