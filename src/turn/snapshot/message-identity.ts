import { type Message, type MessageSelection, messageText, toWindowMessage } from "../../window/message";
import { shortDigest } from "./short-digest";

const MESSAGES_BEFORE = 3;
const CHARACTERS_BEFORE = 64;

/** Which message a turn answers. It holds digests, never text. */
export interface MessageIdentity {
  /** Of the newest message's id, where it has one. */
  readonly id?: string;
  /** The chat's length up to the newest message. */
  readonly length: number;
  readonly text: string;
  /** Of the ends of the few messages before it. */
  readonly lead: string;
}

export function identify(messages: readonly Message[], { include }: MessageSelection): MessageIdentity {
  // Hosts append standing instructions and hidden notes, which are the same in every turn.
  const index = messages.findLastIndex((message) => toWindowMessage(message, { include }));
  const newest = messages[index];
  const id = newest?.id ?? undefined;
  // An id settles the matter, so the texts need no digest.
  if (id !== undefined && id !== "")
    return { id: shortDigest(String(id)), length: index + 1, text: "", lead: "" };
  const before = messages.slice(Math.max(0, index - MESSAGES_BEFORE), Math.max(0, index));
  return {
    length: index + 1,
    text: shortDigest(newest ? messageText(newest) : ""),
    lead: shortDigest(
      before
        .map((message) => toWindowMessage(message, { include })?.content.slice(-CHARACTERS_BEFORE))
        .join("\0"),
    ),
  };
}

/** Whether two turns answer the same message: a swipe, a regeneration or an edit. */
export function isSameTurn(a: MessageIdentity, b: MessageIdentity): boolean {
  if (a.id !== undefined && b.id !== undefined) return a.id === b.id;
  if (a.length !== b.length) return false;
  // A host that passes only the last few messages keeps the length, but then every message has moved.
  return a.id !== b.id || a.text === b.text || a.lead === b.lead;
}
