import type { Problem } from "../../client/events";
import { shortDigest } from "../../hashing/short-digest";
import type { Phase } from "../../policy/deferring";
import { fromJsonText } from "../../validation/json-text";
import type { Chat } from "../../window/recent-messages";
import { readSnapshot, type Snapshot, type Stored, VERSION, writeSnapshot } from "./format";
import { followChat, type History, newHistory, replay, withoutStartOfReply } from "./history";
import { markOf, NO_MESSAGE, type SeenMessage, seenBefore, trailOf } from "./marks";
import {
  applyChanges,
  changesBetween,
  copyOf,
  limitTimers,
  limitVariables,
  MAX_VARIABLE_CHARACTERS,
  overlaid,
  type TurnMemory,
} from "./memory";
import { MAX_SWIPES, type PastTurn, type Reply } from "./past-turn";
import { readVersion1 } from "./version-1";

/** The turn in hand, and the 20 that can be deleted before it. */
const MAX_TURNS = 21;
const MAX_TRAIL_CHARACTERS = 1_024;
const MAX_MARKS = 200;
/** How far past the known messages a turn looks for them, and how many it marks in a new chat. */
const REACH = 16;

type Report = (problem: Problem) => void;

/** Where a turn stands in its chat. */
export interface TurnStart {
  readonly number: number;
  /** As it was before the turn. */
  readonly memory: TurnMemory;
  /** The reply that the messages end with, in a turn that decides after it, and the memory just before that reply. */
  readonly reply?: { readonly text: string; readonly memory: TurnMemory };
  /** Of the turns before this one. */
  readonly history: Stored;
  /** This very turn as it was last run, if it was. */
  readonly lastRun: PastTurn | undefined;
}

interface StartOptions {
  readonly snapshot?: unknown;
  readonly chatId?: string | number | null;
  readonly phase?: Phase;
}

/** Starts from what a fresh replay of the chat would give. A snapshot that cannot be used is reported. */
export function startTurn(chat: Chat, { snapshot, chatId, phase }: StartOptions, report: Report): TurnStart {
  const [newest] = seenBefore(chat, chat.length, 1);
  const reply = phase === "afterReply" && newest && !newest.isUser ? newest : undefined;
  const value = typeof snapshot === "string" ? fromJsonText(snapshot.trim() || "null") : snapshot;
  const knownMessages = Math.min(Number((value as Partial<History> | null)?.marks?.length) || 0, MAX_MARKS);
  const found = seenBefore(chat, reply?.at ?? chat.length, knownMessages + REACH);
  const seen = found.length > 0 ? found : [NO_MESSAGE];
  const id = chatId === undefined || chatId === null ? undefined : shortDigest(String(chatId));
  const stored = open(value, id, chat, seen, report);
  const followed = (stored && follow(stored, seen, report)) ?? newHistory(seen);
  const whole = reply ? withoutStartOfReply(followed) : followed;
  const lastRun = whole.turns.find(({ answers }) => answers === whole.marks.length - 1);
  const history = {
    ...whole,
    chat: id ?? stored?.chat,
    turns: whole.turns.filter((turn) => turn !== lastRun),
  };
  const [memory, number] = [replay(history), history.turnsInBase + history.turns.length + 1];
  const start = { number, memory, history, lastRun };
  if (!reply) return start;
  return {
    ...start,
    reply: { text: reply.text, memory: applyChanges(copyOf(memory), lastRun?.changes, number) },
  };
}

function follow(stored: History, seen: SeenMessage[], report: Report): History | undefined {
  const followed = followChat(stored, seen);
  if (!followed && stored.turnsInBase > 0)
    report({
      code: "rewound_too_far",
      message: "The chat went back further than its snapshot can, so timers and variables start afresh.",
    });
  return followed;
}

function open(
  value: unknown,
  id: string | undefined,
  chat: Chat,
  seen: SeenMessage[],
  report: Report,
): Stored | undefined {
  if (value === undefined || value === null) return undefined;
  const version = Number((value as Partial<Snapshot>).version);
  const stored: Stored | undefined =
    version === 1 ? readVersion1(value, chat, seen) : version === VERSION ? readSnapshot(value) : undefined;
  if (stored && (!id || !stored.chat || id === stored.chat)) return stored;
  const afresh = "Timers and variables start afresh.";
  const cause =
    version > VERSION
      ? `The snapshot has version ${version}, which needs a later yeanay.`
      : "The snapshot is not what turn.snapshot() returned. Was it cut short when it was stored?";
  report(
    stored
      ? { code: "snapshot_of_other_chat", message: `The snapshot was made with another chatId. ${afresh}` }
      : { code: "snapshot_damaged", message: `${cause} ${afresh}` },
  );
  return undefined;
}

/** What a turn has come to. */
export interface TurnEnd {
  readonly beforeReply: TurnMemory;
  /** After each swipe, the latest last. */
  readonly replies: readonly { readonly text: string; readonly memory: TurnMemory }[];
  readonly isContinue: boolean;
  isAssigned(variable: string): boolean;
}

export function toSnapshot(start: TurnStart, end: TurnEnd, report: Report): Snapshot {
  const { number, memory, history, lastRun } = start;
  const { beforeReply, isAssigned } = end;
  for (const one of [beforeReply, ...end.replies.map((reply) => reply.memory)]) limitVariables(one, report);
  const replies = end.replies.map(({ text, memory: after }): Reply => {
    const mark = markOf(text);
    // Several jobs may decide after one reply, each in a process of its own.
    const earlier = start.reply && lastRun?.replies.find(({ digest }) => digest === mark.digest);
    return {
      ...mark,
      changes: overlaid(earlier?.changes, changesBetween(beforeReply, after, number, isAssigned)),
    };
  });
  const all = [...(lastRun?.replies ?? []), ...replies];
  const turn = {
    answers: history.marks.length - 1,
    changes: (start.reply && lastRun?.changes) || changesBetween(memory, beforeReply, number, isAssigned),
    replies: all
      .filter((one, at) => all.findLastIndex(({ digest }) => digest === one.digest) === at)
      .slice(-MAX_SWIPES),
    isReplied: replies.length > 0,
    isContinue: end.isContinue,
  };
  return writeSnapshot(withOldestInBase({ ...history, turns: [...history.turns, turn] }, report));
}

/** Sums up the turns that there is no room to keep apart. */
function withOldestInBase(history: Stored, report: Report): Stored {
  const { turns, marks } = history;
  let room = MAX_VARIABLE_CHARACTERS;
  const count =
    turns.findLastIndex((turn, index) => {
      room -= JSON.stringify(turn).length;
      const isTooOld = turns.length - index > MAX_TURNS || marks.length - turn.answers > MAX_MARKS;
      return index < turns.length - 1 && (room < 0 || isTooOld);
    }) + 1;
  const floor = turns[count - 1]?.answers ?? history.floor;
  const from = Math.max(0, floor, marks.length - MAX_MARKS);
  const turnsInBase = history.turnsInBase + count;
  return {
    ...history,
    base: count > 0 ? limitTimers(replay(history, count), turnsInBase, report) : history.base,
    turnsInBase,
    turns: turns.slice(count).map((turn) => ({ ...turn, answers: turn.answers - from })),
    marks: marks.slice(from),
    trail: (history.trail + trailOf(marks.slice(0, from))).slice(-MAX_TRAIL_CHARACTERS),
    floor: Math.max(-1, floor - from),
  };
}
