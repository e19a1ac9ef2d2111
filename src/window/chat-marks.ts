import { shortDigest } from "../hashing/short-digest";
import type { State } from "./state";

/** Reaches back over a reply, a new message and a tool's step or two. */
const MAX_MARKS = 5;

/**
 * What a chat is known by, newest first. Without a `chatId`, that is each of its newest messages with the one before
 * it, so two calls whose marks meet are about one chat, though its window has moved on.
 */
export function chatMarks(state: State, chatId?: string | number | null): string[] {
  if (chatId !== undefined && chatId !== null) return [`id ${shortDigest(String(chatId))}`];
  if (state.kind === "data") return [shortDigest(JSON.stringify(state.value))];
  const digests = state.messages
    .slice(-MAX_MARKS - 1)
    .map(({ name = "", content }) =>
      shortDigest(`${name}${content.length}${content.slice(0, 64)}${content.slice(-64)}`),
    );
  return digests
    .map((digest, at) => `${digests[at - 1] ?? ""}${digest}`)
    .reverse()
    .slice(0, MAX_MARKS);
}
