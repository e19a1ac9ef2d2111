import * as z from "zod/mini";
import { callShape } from "../../client/options";
import type { YesNoAnswer } from "../../questions/answer";
import type { Failure } from "../../questions/reason";
import { accessTurn, type TurnAccess } from "../../turn/for-features/turn-access";
import type { Turn } from "../../turn/turn";
import { functionSchema, parseOptions, textSchema, wholeNumber } from "../../validation/parse";
import type { Message } from "../../window/message";
import { firstFailure, type ModelOptions, modelShape } from "../asking";
import { excerptOf, toScene } from "./excerpt";
import { byMerit, Judge, MAX_BATCH } from "./judge";
import { isAccessible, type Memory, memorySchema, summaryFor } from "./memory";

export interface RecallOptions<M extends Memory = Memory> extends ModelOptions {
  /** Candidates, best first. The first 24 (or `maxScenes`) are judged; without answers, this order holds. */
  memories: readonly M[];
  /** The names of who is about to reply. Default: the turn's `char`, else all its characters. */
  responders?: readonly string[];
  /** Whether a responder may recall a memory. On anything but `true`, or a throw, it is never sent. */
  canAccess?(memory: M, character: string): boolean;
  /** The most memories to recall, 1 to 100. Default: 3. */
  maxScenes?: number;
  /** Milliseconds for the whole recall. Past it, your order ranks what was not judged. Default: 40,000. */
  deadlineMs?: number;
}

export interface RecalledMemory<M extends Memory = Memory> {
  readonly memory: M;
  /** Its summary as the responders may know it. Put this in the prompt. */
  readonly summary: string;
  /** Up to 10 consecutive messages of the scene. Empty if it has none, or none that helps. */
  readonly excerpt: Message[];
}

/** Why one memory was recalled or was not. */
export interface MemoryOutcome<M extends Memory = Memory> {
  readonly memory: M;
  readonly recalled: boolean;
  /**
   * It is recalled on `yes` and `fallback` (no answer, so your ranking decided). It is not on `no_access`,
   * `not_shortlisted`, `no` and `outranked`.
   */
  readonly why: "yes" | "fallback" | "no_access" | "not_shortlisted" | "no" | "outranked";
  readonly answer?: YesNoAnswer;
}

export interface Recall<M extends Memory = Memory> {
  /** The model's picks, best first, and then the fallbacks. It may rightly be empty. */
  readonly recalled: RecalledMemory<M>[];
  /** One for each memory, in the order given. */
  readonly outcomes: MemoryOutcome<M>[];
  /** Why an answer of either pass is missing, if one is. */
  readonly failure?: Failure;
}

const optionsSchema = z.strictObject({
  ...modelShape,
  memories: z.array(memorySchema),
  responders: z.optional(z.array(textSchema)),
  canAccess: z.optional(functionSchema()),
  maxScenes: z.optional(wholeNumber(1, 100)),
  deadlineMs: callShape.deadlineMs,
});

/** Picks the memories that help with the reply, and then the part of each that is worth quoting. */
export function recallMemories<M extends Memory>(turn: Turn, options: RecallOptions<M>): Promise<Recall<M>> {
  const access = accessTurn(turn);
  parseOptions(optionsSchema, options);
  const ofTurn = access.char ? [access.char] : access.characters.map(({ name }) => name);
  const { provider, threshold, responders = ofTurn, deadlineMs = 40_000 } = options;
  const judge = new Judge(access, { provider, threshold, responders, deadlineMs });
  const { memories, canAccess, maxScenes = 3 } = options;
  const allowed = new Set(memories.filter((memory) => isAccessible(memory, responders, canAccess)));
  const summaries = new Map<M, string>();
  for (const memory of allowed) {
    if (summaries.size >= Math.max(MAX_BATCH, maxScenes)) break;
    const summary = summaryFor(memory, responders, access);
    if (summary) summaries.set(memory, summary);
    else allowed.delete(memory);
  }
  return recall(access, judge, { allowed, summaries }, options);
}

async function recall<M extends Memory>(
  { char, user }: TurnAccess,
  judge: Judge,
  { allowed, summaries }: { allowed: ReadonlySet<M>; summaries: ReadonlyMap<M, string> },
  { memories, maxScenes = 3 }: RecallOptions<M>,
): Promise<Recall<M>> {
  const shortlist = [...summaries.keys()];
  const answers = await judge.pass([...summaries.values()]);
  const { passed, open } = byMerit(answers);
  const chosen = [...passed, ...open].slice(0, maxScenes).map((place) => shortlist[place] as M);
  const scenes = chosen.map((memory) => toScene(memory, judge.recent, { char, user }));
  // The model's own picks come first, and only those get a second pass.
  const lines = scenes.slice(0, passed.length).flatMap((scene) => scene.shortlist);
  const lineAnswers = await judge.pass(lines.map(({ text }) => text));
  const failure = firstFailure([...answers, ...lineAnswers]);
  const recalled = scenes.map((scene, index) => ({
    memory: chosen[index] as M,
    summary: summaries.get(chosen[index] as M) as string,
    excerpt: excerptOf(scene, lineAnswers.splice(0, scene.shortlist.length)),
  }));
  const outcomes = memories.map((memory): MemoryOutcome<M> => {
    const answer = answers[shortlist.indexOf(memory)];
    const recalled = chosen.includes(memory);
    return { memory, recalled, why: allowed.has(memory) ? whyOf(answer, recalled) : "no_access", answer };
  });
  return { recalled, outcomes, failure };
}

function whyOf(answer: YesNoAnswer | undefined, recalled: boolean): MemoryOutcome["why"] {
  if (!answer) return "not_shortlisted";
  if (recalled) return answer.yes ? "yes" : "fallback";
  return answer.status === "answered" && !answer.yes ? "no" : "outranked";
}
