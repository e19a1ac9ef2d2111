import * as z from "zod/mini";
import type { Json } from "../../window/state";
import type { History } from "./history";
import { applyChanges, copyOf } from "./memory";
import { timerSchema } from "./timers";

export const VERSION = 2;

/** Timers and variables, as plain JSON to store and hand to the next turn. Only `version` is meant to be read. */
export interface Snapshot {
  readonly version: number;
  readonly [field: string]: Json;
}

/** A history, and the digest of its `chatId`. */
export type Stored = History & { readonly chat?: string | undefined };

export const pairs = <T>(value: z.ZodMiniType<T>): z.ZodMiniType<[string, T | null][]> =>
  z.array(z.tuple([z.string(), z.nullable(value)]));

const count = z.int().check(z.gte(0));
const changesSchema = z.partial(
  z.object({
    variables: pairs(z.string()),
    additions: z.array(z.tuple([z.string(), z.string()])),
    timers: pairs(timerSchema),
    lore: pairs(timerSchema),
  }),
);
// Tuples, since these are most of a snapshot.
const markSchema = z.tuple([z.int(), z.literal([0, 1]), count, z.string(), z.optional(z.string())]);
const replySchema = z.tuple([count, z.string(), changesSchema]);
const turnSchema = z.tuple([
  count,
  changesSchema,
  z.array(replySchema),
  z.literal([0, 1]),
  z.literal([0, 1]),
]);
const snapshotSchema = z.object({
  chat: z.optional(z.string()),
  base: changesSchema,
  turnsInBase: count,
  turns: z.array(turnSchema).check(z.maxLength(1_000)),
  marks: z.array(markSchema).check(z.maxLength(1_000)),
  floor: z.int(),
  isWholeChat: z.boolean(),
  scrolledOut: count,
  trail: z.string(),
});

export function readSnapshot(value: unknown): Stored | undefined {
  const stored = snapshotSchema.safeParse(value).data;
  if (!stored || stored.turns.some(([answers]) => answers >= stored.marks.length)) return undefined;
  return {
    ...stored,
    base: applyChanges(copyOf(), stored.base, 0),
    turns: stored.turns.map(([answers, changes, replies, isReplied, isContinue]) => ({
      answers,
      changes,
      replies: replies.map(([length, digest, after]) => ({ length, digest, changes: after })),
      isReplied: isReplied === 1,
      isContinue: isContinue === 1,
    })),
    marks: stored.marks.map(([at, isUser, length, digest, id]) => ({
      at,
      isUser: isUser === 1,
      length,
      digest,
      id,
    })),
  };
}

export function writeSnapshot({ base, turns, marks, ...rest }: Stored): Snapshot {
  const stored = {
    version: VERSION,
    ...rest,
    base: { variables: [...base.variables], timers: [...base.timers], lore: [...base.lore] },
    turns: turns.map(({ answers, changes, replies, isReplied, isContinue = false }) => [
      answers,
      changes,
      replies.map((reply) => [reply.length, reply.digest, reply.changes]),
      Number(isReplied),
      Number(isContinue),
    ]),
    marks: marks.map(({ at, isUser, length, digest, id }) => [
      at,
      Number(isUser),
      length,
      digest,
      ...(id ? [id] : []),
    ]),
  };
  // A copy, so that it shares nothing with the turn.
  return JSON.parse(JSON.stringify(stored));
}
