import * as z from "zod/mini";
import type { YesNoAnswer } from "../questions/answer";
import { fillNames } from "../questions/names";
import type { Failure } from "../questions/reason";
import type { Character } from "../template/context";
import type { TurnAccess } from "../turn/for-features/turn-access";
import { parseOptions, textSchema } from "../validation/parse";
import { estimateStateTokens } from "../window/estimate";
import type { WindowMessage } from "../window/message";
import { type JsonObject, toJson } from "../window/state";
import { askStatements, idSchema, type ModelOptions, notAsked } from "./asking";
import { head } from "./text";

/** A character of a group chat. Other fields are ignored. */
export interface Candidate extends Character {
  /** Your own id, by which `present`, `pinned` and `tracker` may refer to the character. */
  readonly id?: string | number | null;
  /** Other names, for `@mentions` and for the tracker's list. */
  readonly aliases?: readonly string[] | null;
  /** Such as "online" or "asleep". Read by `pickSpeakers`, as are `activity` and `talkativeness`. */
  readonly status?: string | null;
  /** What the character is doing, such as "cooking". */
  readonly activity?: string | null;
  /** How readily the character speaks, on any scale that is the same for everyone. */
  readonly talkativeness?: number | string | null;
}

/** A statement about each of some characters, with a roster beside the messages. */
interface RosterCall extends ModelOptions {
  readonly source: string;
  readonly messages: readonly WindowMessage[];
  /** Who is asked about. */
  readonly subjects: readonly Candidate[];
  statement(name: string, brief: boolean): string;
  /** The facts to send, with each `about` cut to this length. */
  facts(aboutLength: number): object;
}

const ABOUT_LENGTHS = [300, 100, 0];
const MIN_MESSAGE_TOKENS = 256;
const TOO_LARGE: Failure = {
  reason: "too_large",
  message: `Even the bare names leave less than ${MIN_MESSAGE_TOKENS} tokens for the messages. Pass fewer characters, or raise the provider's tokenBudget.`,
};

const text = z.nullish(z.string());
const rosterSchema = z.object({
  characters: z.array(
    z.object({
      name: textSchema,
      id: z.nullish(idSchema),
      aliases: z.nullish(z.array(z.string())),
      description: text,
      personality: text,
      status: text,
      activity: text,
      talkativeness: z.nullish(z.union([z.number(), z.string()], "expected a number")),
    }),
  ),
});

/** The characters that a host gave a feature, else those of the turn. */
export function toRoster<C extends Candidate>(turn: TurnAccess, given: readonly C[] | undefined): C[] {
  const ofTurn = turn.characters.length > 0 || !turn.char ? turn.characters : [{ name: turn.char }];
  const characters = given ?? (ofTurn as readonly C[]);
  parseOptions(rosterSchema, { characters });
  return [...characters];
}

/** The start of the first card field that is not blank, or nothing. */
export function about(
  turn: TurnAccess,
  character: Candidate,
  fields: readonly ("description" | "personality")[],
  length: number,
): string | undefined {
  const written = fields.map((field) => character[field]?.trim()).find(Boolean) ?? "";
  return head(fillNames(written, { char: character.name, user: turn.user }), length) || undefined;
}

/** Asks with the longest `about` that leaves the messages their room. */
export async function askWithRoster(turn: TurnAccess, call: RosterCall): Promise<YesNoAnswer[]> {
  const { source, messages, provider, threshold } = call;
  const settings = turn.settings(provider);
  const statements = call.subjects.map(({ name }) =>
    call.statement(name, settings?.briefStatements === true),
  );
  const budget = settings?.tokenBudget ?? Number.POSITIVE_INFINITY;
  for (const length of ABOUT_LENGTHS) {
    const facts = toJson(call.facts(length), "characters") as JsonObject;
    if (estimateStateTokens({ kind: "chat", messages: [], facts }) + MIN_MESSAGE_TOKENS > budget) continue;
    const state = { kind: "chat", messages, facts } as const;
    return askStatements(turn, statements, { source, provider, threshold, state });
  }
  return statements.map(() => notAsked(TOO_LARGE));
}
