import * as z from "zod/mini";
import { callShape } from "../client/options";
import type { ProviderSettings } from "../provider/contract";
import type { YesNoAnswer } from "../questions/answer";
import type { Failure } from "../questions/reason";
import { accessTurn, type TurnAccess } from "../turn/for-features/turn-access";
import type { Turn } from "../turn/turn";
import { parseOptions, wholeNumber } from "../validation/parse";
import { MAX_DEPTH, type Message, type WindowMessage } from "../window/message";
import { readMessageOrSkip } from "../window/read-message";
import { spokenAt } from "../window/recent-messages";
import { firstFailure, idSchema, type ModelOptions, modelShape } from "./asking";
import { askSceneBatch } from "./scene-batch";

export interface SceneOptions extends ModelOptions {
  /** The `id` of the last message checked; later ones are checked now. If it is not found, the newest are. */
  afterMessageId?: string | number | null;
  /** The most messages to check, 1 to 200. Default: the 200 after `afterMessageId`, or without it the newest 5. */
  count?: number;
  /** Milliseconds for the whole check. Past it, `decided` is false and `starts` is empty. Default: 60,000. */
  deadlineMs?: number;
}

/** What the model said of one message. */
export interface SceneOutcome {
  readonly message: Message;
  /** Its place in the turn's messages. */
  readonly index: number;
  /** `not_asked`: an earlier batch had failed. */
  readonly why: "yes" | "no" | "unanswered" | "not_asked";
  readonly answer?: YesNoAnswer;
}

export interface SceneStarts {
  /** False if any answer is missing: make your usual check of all the messages. */
  readonly decided: boolean;
  /** The messages that start a scene, oldest first. Empty if `decided` is false. */
  readonly starts: Message[];
  /** One for each message that was to be checked, oldest first. */
  readonly outcomes: SceneOutcome[];
  readonly failure?: Failure;
}

interface Visible {
  readonly index: number;
  readonly message: Message;
  readonly shown: WindowMessage;
}

const BATCH = 5;
const CONTEXT = 3;

const optionsSchema = z.strictObject({
  ...modelShape,
  afterMessageId: z.nullish(idSchema),
  count: z.optional(wholeNumber(1, MAX_DEPTH)),
  deadlineMs: callShape.deadlineMs,
});

/** Finds the messages that start a new scene. The chat's first message is never one of them. */
export function findSceneStarts(turn: Turn, options: SceneOptions = {}): Promise<SceneStarts> {
  const access = accessTurn(turn);
  parseOptions(optionsSchema, options);
  return find(access, select(access, options), access.settings(options.provider), options);
}

async function find(
  turn: TurnAccess,
  { context, candidates }: { context: Visible[]; candidates: Visible[] },
  settings: ProviderSettings | undefined,
  { provider, threshold, deadlineMs = 60_000 }: SceneOptions,
): Promise<SceneStarts> {
  const endsAt = performance.now() + deadlineMs;
  const shown = [...context, ...candidates].map((visible) => visible.shown);
  const answers: YesNoAnswer[] = [];
  for (let at = context.length; at < shown.length && !firstFailure(answers); at += BATCH) {
    const call = {
      source: "scenes",
      provider,
      threshold,
      deadlineMs: Math.max(0, endsAt - performance.now()),
    };
    const before = shown.slice(Math.max(0, at - CONTEXT), at);
    answers.push(...(await askSceneBatch(turn, before, shown.slice(at, at + BATCH), settings, call)));
  }
  const outcomes = candidates.map(({ message, index }, place) => {
    const answer = answers[place];
    return { message, index, why: whyOf(answer), answer };
  });
  const failure = firstFailure(answers);
  const starts = failure ? [] : outcomes.filter(({ why }) => why === "yes").map(({ message }) => message);
  return { decided: !failure, starts, outcomes, failure };
}

function whyOf(answer: YesNoAnswer | undefined): SceneOutcome["why"] {
  if (!answer) return "not_asked";
  if (answer.status === "unanswered") return "unanswered";
  return answer.yes ? "yes" : "no";
}

function select(
  turn: TurnAccess,
  { afterMessageId, count }: SceneOptions,
): { context: Visible[]; candidates: Visible[] } {
  const { chat } = turn;
  const wanted = String(afterMessageId ?? "");
  let checked = wanted ? chat.length - 1 : -1;
  while (checked >= 0 && readMessageOrSkip(chat.at(checked))?.id !== wanted) checked--;
  const candidates =
    checked < 0
      ? collect(turn, chat.length - 1, -1, count ?? BATCH).reverse()
      : collect(turn, checked + 1, 1, count ?? MAX_DEPTH);
  const context = collect(turn, (candidates[0]?.index ?? 0) - 1, -1, CONTEXT).reverse();
  return { context: context.length > 0 ? context : candidates.splice(0, 1), candidates };
}

/** Up to `count` visible messages, walking from `start` in steps of `step`. */
function collect({ chat, char, user }: TurnAccess, start: number, step: 1 | -1, count: number): Visible[] {
  const found: Visible[] = [];
  for (let index = start; index >= 0 && index < chat.length && found.length < count; index += step) {
    const message = chat.at(index) as Message;
    const shown = spokenAt(chat, index, { char, user });
    if (shown) found.push({ index, message, shown });
  }
  return found;
}
