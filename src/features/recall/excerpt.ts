import type { YesNoAnswer } from "../../questions/answer";
import type { Names } from "../../questions/names";
import type { Message, WindowMessage } from "../../window/message";
import { spokenAt } from "../../window/recent-messages";
import { fold } from "../text";
import { byMerit } from "./judge";
import type { Memory } from "./memory";

const MAX_JUDGED = 12;
const MIN_EXCERPT = 3;
const MAX_EXCERPT = 10;
const WORD = /[\p{sc=Han}\p{sc=Katakana}]|[\p{L}\p{N}]{3,}/gu;

/** The visible messages of a scene, and those of them that are worth judging. */
interface Scene {
  readonly messages: readonly Message[];
  /** Best first. `place` is in `messages`. */
  readonly shortlist: readonly { readonly place: number; readonly text: string }[];
}

export function toScene(
  { messages, ranking }: Memory,
  recent: readonly WindowMessage[],
  names: Names,
): Scene {
  const chatWords = wordsOf(recent.map(({ content }) => content).join("\n"));
  const visible = (messages ?? []).flatMap((message, index) => {
    const shown = spokenAt(messages ?? [], index, names);
    if (!shown) return [];
    const rank = ranking?.includes(index) ? ranking.indexOf(index) : Number.MAX_SAFE_INTEGER;
    const shared = [...wordsOf(shown.content)].filter((word) => chatWords.has(word)).length;
    return [{ message, rank, shared, text: `${shown.name ?? shown.role}: ${shown.content}` }];
  });
  const shortlist = visible
    .map((line, place) => ({ ...line, place }))
    .sort((a, b) => a.rank - b.rank || b.shared - a.shared)
    .slice(0, MAX_JUDGED);
  return { messages: visible.map(({ message }) => message), shortlist };
}

/** Consecutive messages around the best one, widened to others that passed. Nothing if the model refused all. */
export function excerptOf({ messages, shortlist }: Scene, answers: readonly YesNoAnswer[]): Message[] {
  const { passed, open } = byMerit(shortlist.map((_, index) => answers[index]));
  const chosen = passed.length > 0 ? passed : open.slice(0, 1);
  const [centre, ...others] = chosen.flatMap((index) => shortlist[index]?.place ?? []);
  if (centre === undefined) return [];
  let start = Math.max(0, Math.min(centre - 1, messages.length - MIN_EXCERPT));
  let end = start + MIN_EXCERPT;
  for (const place of others) {
    const [from, to] = [Math.min(start, place), Math.max(end, place + 1)];
    if (to - from <= MAX_EXCERPT) [start, end] = [from, to];
  }
  return messages.slice(start, end);
}

function wordsOf(text: string): Set<string> {
  return new Set(fold(text).match(WORD));
}
