import { matchMessages, type Pair, withEdits } from "./align";
import { type Mark, type SeenMessage, trailOf } from "./marks";
import { applyChanges, copyOf, type TurnMemory } from "./memory";
import { type PastTurn, remainingTurns } from "./past-turn";

const MIN_RUN_ON_TRAIL = 3;

/** A chat's last turns, which can be undone, over the sum of all before them. */
export interface History {
  readonly base: TurnMemory;
  readonly turnsInBase: number;
  readonly turns: readonly PastTurn[];
  /** The chat's last messages, oldest first. */
  readonly marks: readonly Mark[];
  /** The last of the marks that a turn in the base answered, or -1. */
  readonly floor: number;
  /** Whether the host was seen to pass its chat from the start, and not only the end. */
  readonly isWholeChat: boolean;
  /** How many messages lie before those that the host passes. */
  readonly scrolledOut: number;
  /** `trailOf()` the messages before the marks, which tells a chat that went far back from one that went on. */
  readonly trail: string;
}

export function newHistory(seen: readonly Mark[]): History {
  return {
    base: copyOf(),
    turnsInBase: 0,
    turns: [],
    marks: seen,
    floor: -1,
    isWholeChat: false,
    scrolledOut: 0,
    trail: "",
  };
}

/** What a history's turns add up to. */
export function replay({ base, turnsInBase, turns }: History, count = turns.length): TurnMemory {
  const memory = copyOf(base);
  for (const [index, { changes, replies, isReplied }] of turns.slice(0, count).entries()) {
    applyChanges(memory, changes, turnsInBase + index + 1);
    if (isReplied) applyChanges(memory, replies.at(-1)?.changes, turnsInBase + index + 1);
  }
  return memory;
}

/** The history without the turns that the chat no longer has. Nothing if the chat went back beyond it. */
export function followChat(history: History, seen: readonly SeenMessage[]): History | undefined {
  const { marks: known, floor } = history;
  // A host that passes fewer messages than it did has gone back to the start of its chat.
  const mayBeStart = history.scrolledOut > 0 && lastAt(seen) < lastAt(known);
  const matches = matchMessages(mayBeStart ? placed(known, history.scrolledOut) : known, seen);
  if (wentBackBeyond(history, seen, matches)) return undefined;
  const pairs = withEdits(matches, known, seen);
  // What lies before the first pair has scrolled out of what the host passes.
  const [scrolled, from] = pairs[0] ?? [known.length, 0];
  const [lastKnown = known.length, lastSeen = -1] = pairs.at(-1) ?? [];
  if (lastKnown < floor || (lastKnown === floor && lastSeen === seen.length - 1)) return undefined;
  const turns = remainingTurns(history.turns, known, seen, pairs);
  const keptItsPlace = known[scrolled]?.at === seen[from]?.at;
  return {
    ...history,
    turns,
    marks: [...known.slice(0, scrolled).map((mark) => ({ ...mark, at: -1 })), ...seen.slice(from)],
    floor: Math.min(floor, (turns[0]?.answers ?? floor + 1) - 1),
    isWholeChat: keptItsPlace && (history.isWholeChat || lastAt(seen) > lastAt(known)),
    scrolledOut: Math.max(0, history.scrolledOut + scrollSince(known, seen, pairs.at(-1))),
  };
}

/** By how many messages the start of what the host passes has moved on. */
function scrollSince(known: readonly Mark[], seen: readonly Mark[], pair: Pair | undefined): number {
  // With nothing in common, it has moved by an exchange.
  if (!pair) return Math.max(0, lastAt(known) + 2 - lastAt(seen));
  return (placed(known, 0)[pair[0]] as Mark).at - (seen[pair[1]] as Mark).at;
}

/** The marks with their indices moved by `shift`. Those that are no longer passed are taken to lie just before. */
function placed(marks: readonly Mark[], shift: number): Mark[] {
  const first = marks.findLastIndex(({ at }) => at < 0) + 1;
  const start = (marks[first]?.at ?? 0) - first;
  return marks.map((mark, index) => ({ ...mark, at: shift + (index < first ? start + index : mark.at) }));
}

function lastAt(marks: readonly Mark[]): number {
  return marks.at(-1)?.at ?? 0;
}

function wentBackBeyond(
  { marks: known, isWholeChat, trail }: History,
  seen: readonly Mark[],
  matches: Pair[],
): boolean {
  if (matches.length === 0) {
    const isEditOfOnlyMessage = seen.length === 1 && !seen[0]?.id && known.at(-1)?.length !== 0;
    const isOnTrail =
      seen.length > MIN_RUN_ON_TRAIL && trail.includes(trailOf(seen.slice(0, MIN_RUN_ON_TRAIL)));
    return isEditOfOnlyMessage || isOnTrail || (isWholeChat && lastAt(seen) < lastAt(known));
  }
  // A host that sums up its old messages shortens the chat too, but keeps its end.
  const keptItsEnd = matches.at(-2)?.[0] === known.length - 2;
  return isWholeChat && lastAt(seen) < (known[0]?.at ?? 0) && !keptItsEnd && !seen.at(-1)?.id;
}

/** The history up to the message that its last turn answered, if all since is the start of that turn's one reply. */
export function withoutStartOfReply(history: History): History {
  const { marks, turns } = history;
  const { answers = marks.length, replies = [] } = turns.at(-1) ?? {};
  const isFinished = ({ isUser, digest }: Mark): boolean =>
    isUser || replies.some((one) => one.digest === digest);
  return marks.slice(answers + 1).some(isFinished)
    ? history
    : { ...history, marks: marks.slice(0, answers + 1) };
}
