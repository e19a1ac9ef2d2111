import { shortDigest } from "../../hashing/short-digest";
import { readMessageOrSkip } from "../../window/read-message";
import type { Chat } from "../../window/recent-messages";

/** Its length and its ends tell a message from others with the same header and footer, at a bounded cost. */
const CHARACTERS_AT_EACH_END = 512;
const DIGEST_LENGTH = 7;

/** What a snapshot knows of a message: never its text. */
export interface Mark {
  /** Its index when it was last passed, or -1 if it no longer is. */
  readonly at: number;
  readonly isUser: boolean;
  readonly length: number;
  readonly digest: string;
  readonly id?: string | undefined;
}

export interface SeenMessage extends Mark {
  readonly text: string;
  readonly hidden: boolean;
}

/** What a turn answers in a chat without a message. */
export const NO_MESSAGE: SeenMessage = {
  at: 0,
  isUser: false,
  length: 0,
  digest: "",
  text: "",
  hidden: false,
};

export function markOf(text: string): Pick<Mark, "length" | "digest"> {
  const kept = text.trim();
  const ends =
    kept.slice(0, CHARACTERS_AT_EACH_END) + kept.slice(CHARACTERS_AT_EACH_END).slice(-CHARACTERS_AT_EACH_END);
  return { length: kept.length, digest: shortDigest(kept.length + ends).slice(-DIGEST_LENGTH) };
}

export function idMarkOf(digest: string): string {
  return digest.slice(-DIGEST_LENGTH);
}

/**
 * Up to `count` messages of the user and the characters, oldest first, ending with the newest visible one before
 * `end`. Hosts append standing instructions and hidden notes, which are the same in every turn. Hidden messages
 * further back do count, since hiding a message does not undo its turn.
 */
export function seenBefore(chat: Chat, end: number, count: number): SeenMessage[] {
  const seen: SeenMessage[] = [];
  for (let at = end - 1; at >= 0 && seen.length < count; at--) {
    const { role, id, text = "", hidden = false } = readMessageOrSkip(chat.at(at)) ?? {};
    const mark = markOf(text);
    if (mark.length === 0 || (hidden && seen.length === 0)) continue;
    seen.push({ at, isUser: role === "user", ...mark, id: id && idMarkOf(shortDigest(id)), text, hidden });
  }
  return seen.reverse();
}

/** Two characters for each message: too few to know one by, but enough for a run of them. */
export function trailOf(marks: readonly Mark[]): string {
  return marks.map(({ digest }) => digest.slice(-2)).join("");
}

export function isSameMessage(a: Mark, b: Mark): boolean {
  return a.id && b.id ? a.id === b.id : a.isUser === b.isUser && a.digest === b.digest;
}

/** Whether `text` is what was marked, with more after it. */
export function continues(text: string, { length, digest }: Pick<Mark, "length" | "digest">): boolean {
  const kept = text.trim();
  return length > 0 && kept.length > length && markOf(kept.slice(0, length)).digest === digest;
}
