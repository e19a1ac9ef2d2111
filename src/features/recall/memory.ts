import * as z from "zod/mini";
import type { TurnAccess } from "../../turn/for-features/turn-access";
import type { Message } from "../../window/message";
import { messagesSchema } from "../../window/options";
import { orNothing } from "../asking";
import { fold } from "../text";

/** A past scene, or any note worth recalling. Other fields are ignored. */
export interface Memory {
  /** What the model judges the memory by. A template: `{{#if char == "Oren"}}` marks what only Oren knows. */
  readonly summary: string;
  /** The scene's own messages, oldest first, to quote an excerpt from. Hidden ones are left out. */
  readonly messages?: readonly Message[] | null;
  /** Places in `messages`, best first by your own search. Default: by the words they share with the chat. */
  readonly ranking?: readonly number[] | null;
  /** The names of the characters who may recall it. Default: everyone. */
  readonly knownTo?: readonly string[] | null;
}

type AccessCheck<M> = (memory: M, character: string) => boolean;

export const memorySchema = z.object({
  summary: z.string(),
  messages: z.nullish(messagesSchema),
  ranking: z.nullish(z.array(z.int().check(z.gte(0)))),
  knownTo: z.nullish(z.array(z.string())),
});

/** Whether every responder may recall a memory. In doubt, they may not. */
export function isAccessible<M extends Memory>(
  memory: M,
  responders: readonly string[],
  canAccess: AccessCheck<M> | undefined,
): boolean {
  const knownTo = memory.knownTo?.map((name) => fold(name.trim()));
  if (responders.length === 0) return !knownTo && !canAccess;
  try {
    return responders.every(
      (name) =>
        (knownTo?.includes(fold(name.trim())) ?? true) && (!canAccess || canAccess(memory, name) === true),
    );
  } catch {
    return false;
  }
}

/** A summary as its readers see it. Where they see different things, each version is labelled with who knows it. */
export function summaryFor({ summary }: Memory, responders: readonly string[], turn: TurnAccess): string {
  const names = responders.length > 0 ? responders : [turn.responder.name];
  const readers = new Map<string, string[]>();
  for (const name of names) {
    const reader = turn.characters.find((one) => fold(one.name) === fold(name)) ?? { name };
    const text = orNothing(() => turn.renderFor(reader, summary));
    if (text) readers.set(text, [...(readers.get(text) ?? []), name]);
  }
  return Array.from(readers, ([text, who]) =>
    who.length === names.length ? text : `Known to ${who.join(", ")}: ${text}`,
  ).join("\n");
}
