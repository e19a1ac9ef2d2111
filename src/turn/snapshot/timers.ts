import * as z from "zod/mini";
import type { Answer } from "../../questions/answer";
import { NONE_OF_THESE } from "../../questions/question";
import type { DecisionValue } from "../../template/environment";
import type { Latch, Modifiers, StatementKind } from "../../template/syntax";
import type { HeldBy } from "../report";

/** How many turns an `until` or a `while` stays on when no template uses it. */
const LATCH_LIFE = 1_000;

/** A statement's timers. Each number is the last turn that it covers, so nothing needs counting down. */
export interface Timer {
  readonly sticky?: number;
  readonly cooldown?: number;
  readonly every?: number;
  /** Set while an `until` or a `while` keeps the block on. */
  readonly latched?: number;
  /** The option that a sticky choice keeps. */
  readonly choice?: string;
  /** For a lorebook that counts messages and not turns: how many the chat had when the entry was activated. */
  readonly atMessages?: number;
  /** How often an entry that may activate only so many times has done so. */
  readonly activations?: number;
}

const TURN_FIELDS = ["sticky", "cooldown", "every", "latched"] as const;

const lastTurnSchema = z.optional(z.int());
export const timerSchema = z.object({
  sticky: lastTurnSchema,
  cooldown: lastTurnSchema,
  every: lastTurnSchema,
  latched: lastTurnSchema,
  choice: z.optional(z.string()),
  atMessages: z.optional(z.int()),
  activations: z.optional(z.int()),
});

/** Why a statement is not asked this turn: it has a value already, or its `until` or `while` is asked instead. */
export type Hold =
  | { readonly by: HeldBy; readonly value: DecisionValue; readonly latch?: undefined }
  | { readonly by: HeldBy; readonly latch: Latch };

export function hasTimers({ sticky, cooldown, every, latch }: Modifiers): boolean {
  return Boolean(sticky ?? cooldown ?? every ?? latch);
}

export function holdOf(
  timer: Timer,
  kind: StatementKind,
  { latch }: Modifiers,
  turn: number,
): Hold | undefined {
  const covers = (last = -1): boolean => turn <= last;
  if (latch && covers(timer.latched) && !(latch.extends && covers(timer.sticky)))
    return { by: latch.word, latch };
  if (covers(timer.sticky)) return { by: "sticky", value: timer.choice ?? "true" };
  const value = kind === "yesNo" ? "" : undefined;
  if (covers(timer.cooldown)) return { by: "cooldown", value };
  return covers(timer.every) ? { by: "every", value } : undefined;
}

export function decisionValue(answer: Answer | undefined): DecisionValue {
  if (answer?.status !== "answered") return undefined;
  if ("choice" in answer) return answer.choice;
  return "yes" in answer && answer.yes ? "true" : "";
}

/** Whether the answer to an `until` or a `while` ends the block. No answer leaves it on. */
export function ends({ word }: Latch, answer: Answer | undefined): boolean {
  return decisionValue(answer) === (word === "until" ? "true" : "");
}

/** The timer after the statement itself was asked. */
export function afterCheck(
  timer: Timer,
  modifiers: Modifiers,
  answer: Answer | undefined,
  turn: number,
): Timer {
  const value = decisionValue(answer);
  if (value === undefined) return timer;
  const { sticky = 0, cooldown = 0, every, latch } = modifiers;
  const checked = every ? { ...timer, every: turn + every - 1 } : timer;
  if (!value || value === NONE_OF_THESE || !(sticky || cooldown || latch)) return checked;
  const endsWithSticky = !latch || (sticky > 0 && !latch.extends);
  return {
    every: checked.every,
    sticky: turn + sticky,
    cooldown: endsWithSticky ? turn + sticky + cooldown : undefined,
    latched: latch && turn + sticky + (endsWithSticky ? 0 : LATCH_LIFE),
    choice: answer && "choice" in answer ? value : undefined,
  };
}

/** The timer after its `until` or `while` was asked. */
export function afterLatchCheck(timer: Timer, modifiers: Modifiers, ended: boolean, turn: number): Timer {
  if (ended) return { every: timer.every, cooldown: turn + (modifiers.cooldown ?? 0) };
  // One that ends with its sticky span has its cooldown already.
  return timer.cooldown === undefined ? { ...timer, latched: turn + LATCH_LIFE } : timer;
}

/** The same timer, this many turns later. */
export function shifted(timer: Timer, turns: number): Timer {
  const moved: { -readonly [Field in keyof Timer]: Timer[Field] } = { ...timer };
  for (const field of TURN_FIELDS) if (timer[field] !== undefined) moved[field] = timer[field] + turns;
  return moved;
}

/** The timer without what has run out by the end of `turn`, or nothing if all has. */
export function running(timer: Timer, turn: number): Timer | undefined {
  const { atMessages, activations } = timer;
  const live = TURN_FIELDS.filter((key) => (timer[key] ?? 0) > turn);
  if (live.length === 0 && !activations) return undefined;
  const choice = live.includes("sticky") ? timer.choice : undefined;
  return { ...Object.fromEntries(live.map((key) => [key, timer[key]])), choice, atMessages, activations };
}
