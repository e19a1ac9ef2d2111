import * as z from "zod/mini";

/** A label for each cut: "3" is the chat as it stood after its third message. */
function byCut<T extends z.ZodMiniType>(label: T): z.ZodMiniRecord<z.ZodMiniString<string>, T> {
  return z.record(
    z.string().check(z.regex(/^[1-9]\d*$/)),
    label,
    'expected labels by cut, as in {"3": true}',
  );
}

function list<T extends z.ZodMiniType>(item: T): z.ZodMiniDefault<z.ZodMiniArray<T>> {
  return z._default(z.array(item), []);
}

const text = z.string();
const optional = z.optional(text);
const roster = z.array(z.strictObject({ name: text, status: optional, activity: optional, about: optional }));

export const chatSchema = z.strictObject({
  id: optional,
  messages: list(z.looseObject({ role: text, name: optional, content: text })),
  /** Text or JSON in place of messages. Its one cut is "1". */
  state: z.optional(z.json()),
  /** JSON that stands beside the messages, such as a pending tool call. */
  facts: z.optional(z.record(text, z.json())),
  statements: list(z.strictObject({ statement: text, expected: byCut(z.boolean()) })),
  choices: list(
    z.strictObject({
      subject: text,
      options: z.array(z.union([text, z.strictObject({ name: text, description: text })])),
      expected: byCut(text),
    }),
  ),
  scores: list(z.strictObject({ subject: text, levels: z.array(text), expected: byCut(text) })),
  speakers: list(z.strictObject({ characters: roster, expected: byCut(z.array(text)) })),
  presence: list(
    z.strictObject({
      characters: roster,
      lastSeen: z.optional(z.array(text)),
      expected: byCut(z.array(text)),
    }),
  ),
  sceneStarts: z._default(byCut(z.boolean()), {}),
  memories: list(z.strictObject({ text, responder: text, expected: byCut(z.boolean()) })),
});

/** One line of a data file. */
export type Chat = z.infer<typeof chatSchema>;
