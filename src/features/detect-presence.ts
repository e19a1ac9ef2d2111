import * as z from "zod/mini";
import type { YesNoAnswer } from "../questions/answer";
import type { Failure } from "../questions/reason";
import { accessTurn, type TurnAccess } from "../turn/for-features/turn-access";
import type { Turn } from "../turn/turn";
import { parseOptions } from "../validation/parse";
import { firstFailure, type ModelOptions, modelShape } from "./asking";
import { type CharacterReference, referencesSchema, resolve, resolveAll } from "./character-reference";
import { about, askWithRoster, type Candidate, toRoster } from "./roster";
import { presenceStatement } from "./statements";

export interface PresenceOptions<C extends Candidate = Candidate> extends ModelOptions {
  /** Everyone who could be in the scene. Default: the turn's characters. */
  characters?: readonly C[];
  /** Who was present until now, by id, name or alias. Kept if nothing decides. Default: everyone. */
  present?: readonly CharacterReference[] | null;
  /** Who stays as they are, present or absent, without being asked about. Default: nobody. */
  pinned?: readonly CharacterReference[] | null;
  /** Who your own code last saw in the scene. The model is told, and it decides if an answer is missing. */
  tracker?: readonly CharacterReference[] | null;
  /** Whether one reply speaks for the whole group. Replies are then labelled "the narrator". Default: false. */
  merged?: boolean;
}

/** Why one character is present or absent. */
export interface PresenceOutcome<C extends Candidate = Candidate> {
  readonly character: C;
  readonly present: boolean;
  readonly why: "pinned" | "model" | "tracker" | "unchanged";
  readonly answer?: YesNoAnswer;
}

export interface Presence<C extends Candidate = Candidate> {
  /** In roster order. */
  readonly present: C[];
  /** What decided. `unchanged`: nothing did, or the result was discarded because it left nobody present. */
  readonly by: "model" | "tracker" | "unchanged";
  /** One for each character, in roster order. */
  readonly outcomes: PresenceOutcome<C>[];
  /** Why an answer is missing, if one is. */
  readonly failure?: Failure;
}

const NARRATOR = "the narrator";

const optionsSchema = z.strictObject({
  ...modelShape,
  characters: z.optional(z.unknown()),
  present: referencesSchema,
  pinned: referencesSchema,
  tracker: referencesSchema,
  merged: z.optional(z.boolean()),
});

/** Finds who is in the scene. Unless every answer arrives, the tracker decides, or else nothing changes. */
export function detectPresence<C extends Candidate = Candidate>(
  turn: Turn,
  options: PresenceOptions<C> = {},
): Promise<Presence<C>> {
  const access = accessTurn(turn);
  parseOptions(optionsSchema, options);
  // Throws now for a provider that is not registered.
  access.settings(options.provider);
  return detect(access, toRoster(access, options.characters), options);
}

async function detect<C extends Candidate>(
  turn: TurnAccess,
  roster: readonly C[],
  options: PresenceOptions<C>,
): Promise<Presence<C>> {
  const before = resolveAll(options.present ?? roster, roster);
  const pinned = resolveAll(options.pinned ?? [], roster);
  const tracked = options.tracker && resolveAll(options.tracker, roster);
  const free = roster.filter((character) => !pinned.has(character));
  const answers = await ask(turn, roster, free, options);
  const failure = firstFailure(answers);
  const seen = failure ? tracked : new Set(free.filter((_, index) => answers[index]?.yes));
  const proposed = seen ? roster.filter((one) => (pinned.has(one) ? before : seen).has(one)) : [];
  const source = failure ? "tracker" : "model";
  const by = proposed.length > 0 && free.length > 0 ? source : "unchanged";
  const present = by === "unchanged" ? roster.filter((character) => before.has(character)) : proposed;
  const outcomes = roster.map(
    (character): PresenceOutcome<C> => ({
      character,
      present: present.includes(character),
      why: pinned.has(character) ? "pinned" : by,
      answer: answers[free.indexOf(character)],
    }),
  );
  return { present, by, outcomes, failure };
}

function ask<C extends Candidate>(
  turn: TurnAccess,
  roster: readonly C[],
  free: readonly C[],
  options: PresenceOptions<C>,
): Promise<YesNoAnswer[]> {
  const lastSeen = (options.tracker ?? []).flatMap(
    (seen) => resolve(seen, roster)?.name ?? (typeof seen === "object" ? seen.name || [] : String(seen)),
  );
  const abouts = roster.map((character) => about(turn, character, ["description", "personality"]));
  return askWithRoster(turn, {
    ...options,
    source: "presence",
    messages: turn
      .window()
      .map((message) =>
        options.merged && message.role === "assistant" ? { ...message, name: NARRATOR } : message,
      ),
    subjects: free,
    statement: presenceStatement,
    facts: (shorten) => ({
      candidates: roster.map((character, index) => ({
        name: character.name,
        about: shorten(abouts[index]),
      })),
      last_seen_in_scene: lastSeen.length > 0 ? lastSeen : undefined,
    }),
  });
}
