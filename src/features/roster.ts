import * as z from "zod/mini";
import type { YesNoAnswer } from "../questions/answer";
import type { Failure } from "../questions/reason";
import type { Character } from "../template/context";
import type { TurnAccess } from "../turn/for-features/turn-access";
import { parseOptions, textSchema } from "../validation/parse";
import { estimateStateTokens } from "../window/estimate";
import type { WindowMessage } from "../window/message";
import { type JsonObject, toJson } from "../window/state";
import { askStatements, idSchema, type ModelOptions, notAsked, orNothing } from "./asking";
import { head } from "./text";

/** A character of a group chat. Other fields are ignored. */
export interface Candidate extends Character {
  /** Other names, for `@mentions` and for the tracker's list. */
  readonly aliases?: readonly string[] | null;
  /** Such as "online" or "asleep". Read by `pickSpeakers`, as are `activity` and `talkativeness`. */
  readonly status?: string | null;
  /** What the character is doing, such as "cooking". */
  readonly activity?: string | null;
  /** How readily the character speaks, on any scale that is the same for everyone. At 0, never as a fallback. */
  readonly talkativeness?: number | string | null;
}

/** A statement about each of some characters, with a roster beside the messages. */
interface RosterCall extends ModelOptions {
  readonly source: string;
  readonly messages: readonly WindowMessage[];
  /** Who is asked about. */
  readonly subjects: readonly Candidate[];
  statement(name: string, brief: boolean): string;
  /** The facts to send, given what shortens an `about`. */
  facts(shorten: (about: string | undefined) => string | undefined): object;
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

/** The first card field that is not blank, as its character would see it. */
export function about(
  turn: TurnAccess,
  character: Candidate,
  fields: readonly ("description" | "personality")[],
): string {
  for (const field of fields) {
    const text = orNothing(() =>
      turn.renderFor(character, character[field] ?? "", character.dialect ?? undefined),
    );
    if (text) return text;
  }
  return "";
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
    const facts = toJson(
      call.facts((text = "") => head(text, length) || undefined),
      "characters",
    ) as JsonObject;
    if (estimateStateTokens({ kind: "chat", messages: [], facts }) + MIN_MESSAGE_TOKENS > budget) continue;
    const state = { kind: "chat", messages, facts } as const;
    return askStatements(turn, statements, { source, provider, threshold, state });
  }
  return statements.map(() => notAsked(TOO_LARGE));
}
