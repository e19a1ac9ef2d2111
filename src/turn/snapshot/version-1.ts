import * as z from "zod/mini";
import { shortDigest } from "../../hashing/short-digest";
import { readMessageOrSkip } from "../../window/read-message";
import type { Chat } from "../../window/recent-messages";
import { pairs } from "./format";
import { type History, newHistory } from "./history";
import { idMarkOf, NO_MESSAGE, type SeenMessage } from "./marks";
import { applyChanges, changesBetween, copyOf, type TurnMemory } from "./memory";
import { timerSchema } from "./timers";

const loreSchema = z.object({ timers: z.array(z.tuple([z.string(), z.tuple([z.number(), z.number()])])) });
const memorySchema = z.object({
  variables: pairs(z.string()),
  timers: pairs(timerSchema),
  features: pairs(loreSchema),
});
const messageSchema = z.object({
  id: z.optional(z.string()),
  length: z.int(),
  text: z.string(),
  lead: z.string(),
});
const snapshotSchema = z.object({
  turn: z.int(),
  message: messageSchema,
  before: memorySchema,
  changes: memorySchema,
});

/** Version 1 held one turn, and digests of the message that it answered. `seen` is the end of `chat`. */
export function readVersion1(value: unknown, chat: Chat, seen: readonly SeenMessage[]): History | undefined {
  const stored = snapshotSchema.safeParse(value).data;
  if (!stored) return undefined;
  const { turn, message } = stored;
  const base = withLayer(copyOf(), stored.before);
  const changes = changesBetween(base, withLayer(copyOf(base), stored.changes), turn, () => true);
  const found = seen.findLastIndex((one, at) => isAnswered(message, one, at === seen.length - 1, chat));
  const marks = found < 0 ? [{ ...NO_MESSAGE, at: -1 }] : seen.slice(0, found + 1);
  const answers = marks.length - 1;
  return {
    ...newHistory(marks),
    base,
    turnsInBase: turn - 1,
    turns: [{ answers, changes, replies: [], isReplied: false }],
    floor: turn > 1 ? answers - 1 : -1,
  };
}

function withLayer(memory: TurnMemory, { features, ...layer }: z.infer<typeof memorySchema>): TurnMemory {
  for (const [, lorebook] of features) {
    memory.lore.clear();
    for (const [key, [sticky, cooldown]] of lorebook?.timers ?? [])
      memory.lore.set(key, { sticky, cooldown });
  }
  return applyChanges(memory, layer, 0);
}

function isAnswered(
  stored: z.infer<typeof messageSchema>,
  message: SeenMessage,
  isNewest: boolean,
  chat: Chat,
): boolean {
  if (stored.id && message.id) return idMarkOf(stored.id) === message.id;
  const isInPlace = stored.length === message.at + 1;
  const hasSameText = stored.text === shortDigest(message.text);
  if (!isNewest) return hasSameText;
  return (
    isInPlace && (hasSameText || Boolean(stored.id ?? message.id) || stored.lead === leadOf(chat, message.at))
  );
}

function leadOf(chat: Chat, index: number): string {
  const before = [3, 2, 1]
    .filter((back) => back <= index)
    .map((back) => readMessageOrSkip(chat.at(index - back)));
  return shortDigest(before.map((one) => (one?.hidden ? "" : one?.text.slice(-64))).join("\0"));
}
