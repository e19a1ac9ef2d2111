import type { Pair } from "./align";
import { continues, type Mark, markOf, type SeenMessage } from "./marks";
import { type Changes, overlaid } from "./memory";

export const MAX_SWIPES = 16;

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

/** The turns that the chat still has, each with the reply that now stands after it. */
export function remainingTurns(
  turns: readonly PastTurn[],
  known: readonly Mark[],
  seen: readonly SeenMessage[],
  pairs: Pair[],
): PastTurn[] {
  const [scrolled, from] = pairs[0] ?? [known.length, 0];
  const places = new Map(pairs);
  const remaining = turns.filter(({ answers }) => answers < scrolled);
  for (const turn of turns) {
    const place = places.get(turn.answers);
    if (place === undefined) continue;
    const [message, next] = [seen[place] as SeenMessage, seen[place + 1]];
    const continuation = continuationOf(turn, known[turn.answers] as Mark, message);
    if (continuation)
      remaining.push(...remaining.splice(-1).map((first) => continued(first, message, continuation)));
    else if (!(next && leftNoReply(turn, known, message, next)))
      remaining.push({ ...withReply(turn, seen, place), answers: scrolled + place - from });
  }
  return remaining;
}

/** What was decided after the words that a turn added to a reply, if the reply has them. */
function continuationOf(turn: PastTurn, answered: Mark, message: SeenMessage): Reply | undefined {
  if (message.isUser || turn.replies.length === 0 || !continues(message.text, answered)) return undefined;
  const added = markOf(message.text.trim().slice(answered.length));
  return turn.replies.findLast(({ digest }) => digest === added.digest || digest === message.digest);
}

/** The turn that began a reply, now that the reply has grown. */
function continued(turn: PastTurn, { length, digest }: Mark, continuation: Reply): PastTurn {
  const changes = overlaid(turn.isReplied ? turn.replies.at(-1)?.changes : undefined, continuation.changes);
  return {
    ...turn,
    replies: [...turn.replies, { length, digest, changes }].slice(-MAX_SWIPES),
    isReplied: true,
  };
}

/** A turn that followed a reply is none of the chat as it stands if it only continued that, or its own is deleted. */
function leftNoReply(turn: PastTurn, known: readonly Mark[], message: Mark, next: Mark): boolean {
  if (message.isUser) return false;
  const hadReply = turn.isReplied || known[turn.answers + 1]?.isUser === false;
  return turn.isContinue || (next.isUser && (hadReply || message.digest !== known[turn.answers]?.digest));
}

/** Takes the swipe that now follows the turn's message. One that was edited is still the swipe last taken. */
function withReply(turn: PastTurn, seen: readonly SeenMessage[], place: number): PastTurn {
  const { replies } = turn;
  if (replies.length === 0 || place === seen.length - 1) return turn;
  // A tool loop's reply is several messages.
  const end = seen.findIndex(({ isUser }, at) => at > place && isUser);
  const following = seen.slice(place + 1, end < 0 ? undefined : end);
  // A host may pass none of the replies, and then a missing one was not deleted.
  if (following.length === 0)
    return seen.every(({ isUser }) => isUser) ? turn : { ...turn, isReplied: false };
  const [reply] = following.flatMap(
    ({ digest, text }) =>
      replies.findLast((one) => one.digest === digest) ??
      replies.findLast((one) => continues(text, one)) ??
      [],
  );
  return reply
    ? { ...turn, replies: [...replies.filter((one) => one !== reply), reply], isReplied: true }
    : turn;
}
