import type { Candidate } from "./roster";
import { fold } from "./text";
import { isWholeWord } from "./words";

/** An `@` that does not stand inside an e-mail address. */
const AT_SIGN = /(?<![a-z0-9]_?)[@＠]/g;

/** The characters that `text` calls with `@Name`, in the order of their first mention. */
export function mentioned<C extends Candidate>(text: string, roster: readonly C[]): C[] {
  const folded = fold(text);
  const handles = toHandles(roster);
  const found = new Set<C>();
  for (const { index } of folded.matchAll(AT_SIGN)) {
    const start = index + 1;
    const match = handles.find(
      ([handle]) => folded.startsWith(handle, start) && isWholeWord(folded, start, start + handle.length),
    );
    if (match) found.add(match[1]);
  }
  return [...found];
}

/** Names, aliases, and first names that only one character has. Longest first, so "@Ann Marie" is not Ann. */
function toHandles<C extends Candidate>(roster: readonly C[]): (readonly [string, C])[] {
  const firstNames = roster.map(({ name }) => fold(name.trim()).split(/\s/)[0] as string);
  return [
    ...roster.map((character) => [character.name, character] as const),
    ...roster.flatMap((character) => (character.aliases ?? []).map((alias) => [alias, character] as const)),
    ...firstNames.flatMap((name, index) =>
      firstNames.indexOf(name) === firstNames.lastIndexOf(name) ? [[name, roster[index] as C] as const] : [],
    ),
  ]
    .map(([handle, character]) => [fold(handle.trim()), character] as const)
    .filter(([handle]) => handle)
    .sort(([a], [b]) => b.length - a.length);
}
