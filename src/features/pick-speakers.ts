import * as z from "zod/mini";
import type { YesNoAnswer } from "../questions/answer";
import type { Failure } from "../questions/reason";
import { accessTurn, type TurnAccess } from "../turn/for-features/turn-access";
import type { Turn } from "../turn/turn";
import { parseOptions } from "../validation/parse";
import { firstFailure, type ModelOptions, modelShape } from "./asking";
import { mentioned } from "./mentions";
import { about, askWithRoster, type Candidate, toRoster } from "./roster";
import { speakerStatement } from "./statements";
import { fold } from "./text";

export interface SpeakerOptions<C extends Candidate = Candidate> extends ModelOptions {
  /** Who may speak. Default: the turn's characters. */
  characters?: readonly C[];
  /** "best" (the default) picks one speaker, "all" everyone who gets a yes. `@mentions` override both. */
  pick?: "best" | "all";
  /** Who just spoke, and so yields to others; `null` for nobody. Default: the newest reply's author. */
  previousSpeaker?: string | null;
}

/** Why one character speaks or does not. */
export interface SpeakerOutcome<C extends Candidate = Candidate> {
  readonly character: C;
  readonly speaks: boolean;
  /**
   * They speak on `mentioned`, `yes` and `best_available` (nobody passed). They do not on `not_mentioned`,
   * `outranked`, `just_spoke`, `no` and `unanswered`.
   */
  readonly why:
    | "mentioned"
    | "yes"
    | "best_available"
    | "not_mentioned"
    | "outranked"
    | "just_spoke"
    | "no"
    | "unanswered";
  readonly answer?: YesNoAnswer;
}

export interface PickedSpeakers<C extends Candidate = Candidate> {
  /** False if nobody was answered: use your usual selector. */
  readonly decided: boolean;
  /** In speaking order. Empty only if `decided` is false. */
  readonly speakers: C[];
  /** One for each character, in roster order. */
  readonly outcomes: SpeakerOutcome<C>[];
  /** Why an answer is missing, if one is. */
  readonly failure?: Failure;
}

interface Rated<C> {
  readonly character: C;
  readonly answer: YesNoAnswer;
  readonly justSpoke: boolean;
}

const optionsSchema = z.strictObject({
  ...modelShape,
  characters: z.optional(z.unknown()),
  pick: z.optional(z.enum(["best", "all"])),
  previousSpeaker: z.nullish(z.string()),
});

/** Picks who answers the newest message of a group chat. An `@mention` decides without asking. */
export function pickSpeakers<C extends Candidate = Candidate>(
  turn: Turn,
  options: SpeakerOptions<C> = {},
): Promise<PickedSpeakers<C>> {
  const access = accessTurn(turn);
  parseOptions(optionsSchema, options);
  const roster = toRoster(access, options.characters);
  // Throws now for a provider that is not registered.
  access.settings(options.provider);
  const newest = access.window().at(-1);
  const speakers = mentioned(newest?.content ?? "", roster).filter(
    ({ name }) => newest?.role !== "assistant" || !sameName(name, newest.name),
  );
  if (speakers.length === 0) return askModel(access, roster, options);
  const outcomes = roster.map((character) => {
    const speaks = speakers.includes(character);
    return { character, speaks, why: speaks ? "mentioned" : "not_mentioned" } as const;
  });
  return Promise.resolve({ decided: true, speakers, outcomes });
}

async function askModel<C extends Candidate>(
  turn: TurnAccess,
  roster: readonly C[],
  options: SpeakerOptions<C>,
): Promise<PickedSpeakers<C>> {
  const messages = turn.window();
  const { previousSpeaker = messages.findLast(({ role }) => role === "assistant")?.name } = options;
  const abouts = roster.map((character) => about(turn, character, ["personality", "description"]));
  const answers = await askWithRoster(turn, {
    ...options,
    source: "speakers",
    messages,
    subjects: roster,
    statement: speakerStatement,
    facts: (shorten) => ({
      candidates: roster.map((character, index) => ({
        name: character.name,
        status: character.status || undefined,
        activity: character.activity || undefined,
        talkativeness: character.talkativeness ?? undefined,
        about: shorten(abouts[index]),
      })),
    }),
  });
  const rated = roster.map((character, index) => ({
    character,
    answer: answers[index] as YesNoAnswer,
    justSpoke: sameName(character.name, previousSpeaker),
  }));
  const picked = choose(rated, options.pick === "all");
  return {
    decided: picked.length > 0,
    speakers: picked.map(({ character }) => character),
    outcomes: rated.map((one) => explain(one, picked.includes(one))),
    failure: firstFailure(answers),
  };
}

function choose<C extends Candidate>(rated: readonly Rated<C>[], all: boolean): Rated<C>[] {
  const isSilent = ({ character }: Rated<C>): boolean => Number.parseFloat(`${character.talkativeness}`) <= 0;
  const ranked = rated
    .filter(({ answer }) => answer.status === "answered")
    .sort(
      (a, b) =>
        (b.answer.probability ?? 0) - (a.answer.probability ?? 0) ||
        Number(isSilent(a)) - Number(isSilent(b)),
    );
  const passed = ranked.filter(({ answer }) => answer.yes);
  const pool = passed.length > 0 ? passed : ranked.filter((one) => !isSilent(one));
  const others = pool.filter(({ justSpoke }) => !justSpoke);
  return (others.length > 0 ? others : pool).slice(0, all && passed.length > 0 ? undefined : 1);
}

function explain<C extends Candidate>(rated: Rated<C>, speaks: boolean): SpeakerOutcome<C> {
  const { character, answer, justSpoke } = rated;
  const outcome = { character, speaks, answer };
  if (answer.status === "unanswered") return { ...outcome, why: "unanswered" };
  if (!answer.yes) return { ...outcome, why: speaks ? "best_available" : "no" };
  if (speaks) return { ...outcome, why: "yes" };
  return { ...outcome, why: justSpoke ? "just_spoke" : "outranked" };
}

function sameName(name: string, other: string | null | undefined): boolean {
  return fold(name.trim()) === fold(other?.trim() ?? "");
}
