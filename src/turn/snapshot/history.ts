import { matchMessages, type Pair, withEdits } from "./align";
import { continues, type Mark, markOf, type SeenMessage } from "./marks";
import { applyChanges, type Changes, copyOf, type TurnMemory } from "./memory";

/** What was decided after one swipe. */
export interface Reply extends Pick<Mark, "length" | "digest"> {
  readonly changes: Changes;
}

export interface PastTurn {
  /** The message that it answered, as an index into the marks. */
  readonly answers: number;
  /** Before the reply. */
  readonly changes: Changes;
  readonly replies: readonly Reply[];
  /** Whether the last of `replies` is the one that stands in the chat. */
  readonly isReplied: boolean;
  /** Whether the host said that it continued a reply. Else that shows when the reply has grown. */
  readonly isContinue?: boolean;
}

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
}

export function newHistory(seen: readonly Mark[]): History {
  return { base: copyOf(), turnsInBase: 0, turns: [], marks: seen, floor: -1, isWholeChat: false };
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
  const matches = matchMessages(known, seen);
  if (wentBackBeyond(history, seen, matches)) return undefined;
  const pairs = withEdits(matches, known, seen);
  // What lies before the first pair has scrolled out of what the host passes.
  const [scrolled, from] = pairs[0] ?? [known.length, 0];
  const [lastKnown = known.length, lastSeen = -1] = pairs.at(-1) ?? [];
  if (lastKnown < floor || (lastKnown === floor && lastSeen === seen.length - 1)) return undefined;
  const places = new Map(pairs);
  const turns = history.turns.flatMap((turn): PastTurn[] => {
    if (turn.answers < scrolled) return [turn];
    const place = places.get(turn.answers);
    if (place === undefined) return [];
    const [message, next] = [seen[place] as SeenMessage, seen[place + 1]];
    if (next && onlyContinued(turn, known[turn.answers] as Mark, message, next)) return [];
    return [{ ...(next ? withReply(turn, next, seen) : turn), answers: scrolled + place - from }];
  });
  const keptItsPlace = known[scrolled]?.at === seen[from]?.at;
  return {
    ...history,
    turns,
    marks: [...known.slice(0, scrolled).map((mark) => ({ ...mark, at: -1 })), ...seen.slice(from)],
    floor: Math.min(floor, (turns[0]?.answers ?? floor + 1) - 1),
    isWholeChat: keptItsPlace && (history.isWholeChat || lastAt(seen) > lastAt(known)),
  };
}

/** A turn that continued a reply is no turn of the chat as it stands. That reply has since grown, or been swiped. */
function onlyContinued(turn: PastTurn, answered: Mark, message: SeenMessage, next: SeenMessage): boolean {
  if (message.isUser) return false;
  return (
    turn.isContinue ||
    continues(message.text, answered) ||
    (next.isUser && message.digest !== answered.digest)
  );
}

function lastAt(marks: readonly Mark[]): number {
  return marks.at(-1)?.at ?? 0;
}

function wentBackBeyond(
  { marks: known, isWholeChat }: History,
  seen: readonly Mark[],
  matches: Pair[],
): boolean {
  if (matches.length === 0) {
    const isEditOfOnlyMessage = seen.length === 1 && !seen[0]?.id && known.at(-1)?.length !== 0;
    return isEditOfOnlyMessage || (isWholeChat && lastAt(seen) < lastAt(known));
  }
  // A host that sums up its old messages shortens the chat too, but keeps its end.
  const keptItsEnd = matches.at(-2)?.[0] === known.length - 2;
  return isWholeChat && lastAt(seen) < (known[0]?.at ?? 0) && !keptItsEnd && !seen.at(-1)?.id;
}

/** Takes the swipe that now follows the turn's message. One that was edited is still the swipe last taken. */
function withReply(turn: PastTurn, next: SeenMessage, seen: readonly SeenMessage[]): PastTurn {
  const { replies } = turn;
  if (replies.length === 0) return turn;
  // A host may pass none of the replies, and then a missing one was not deleted.
  if (next.isUser) return seen.every(({ isUser }) => isUser) ? turn : { ...turn, isReplied: false };
  const { digest } = markOf(next.text);
  const reply =
    replies.findLast((one) => one.digest === digest) ?? replies.findLast((one) => continues(next.text, one));
  return reply
    ? { ...turn, replies: [...replies.filter((one) => one !== reply), reply], isReplied: true }
    : turn;
}
