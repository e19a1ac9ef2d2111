import { isSameMessage, type Mark } from "./marks";

// What speaks for and against reading two lists of messages as one chat. Texts such as "continue" recur, so they weigh
// little; people delete messages far more often than they insert them.
const SAME_ID = 100;
const SAME_TEXT = 4;
const SAME_INDEX = 0.25;
const DELETED = 0.25;
const INSERTED = 3;

/** The index of a message among those known, and among those seen now. */
export type Pair = readonly [known: number, seen: number];

/** Finds the known messages among those seen now, in order. Either list may reach further back than the other. */
export function matchMessages(known: readonly Mark[], seen: readonly Mark[]): Pair[] {
  const matches = matchInPlace(known, seen) ?? bestMatches(known, seen);
  if (matches.length > 0 || !seen.some(({ id }) => id)) return matches;
  // Some hosts make new ids for each request. One text alone may only recur.
  const byText = matchMessages(
    known,
    seen.map((mark) => ({ ...mark, id: undefined })),
  );
  return new Set(byText.map(([index]) => known[index]?.digest)).size > 1 ? byText : [];
}

/** The usual case: the chat has only grown or shrunk at its end. */
function matchInPlace(known: readonly Mark[], seen: readonly Mark[]): Pair[] | undefined {
  const places = new Map(seen.map(({ at }, place) => [at, place]));
  const [first, last] = [seen[0]?.at ?? 0, seen.at(-1)?.at ?? 0];
  const pairs: Pair[] = [];
  for (const [index, mark] of known.entries()) {
    if (mark.at < first || mark.at > last) continue;
    const place = places.get(mark.at);
    if (place === undefined || !isSameMessage(mark, seen[place] as Mark)) return undefined;
    pairs.push([index, place]);
  }
  return pairs.length > 0 ? pairs : undefined;
}

/** An overlap alignment: the start of one list, and the ends of both, are skipped at no cost. */
function bestMatches(known: readonly Mark[], seen: readonly Mark[]): Pair[] {
  const width = seen.length + 1;
  const scores = new Float32Array((known.length + 1) * width);
  const score = (i: number, j: number): number => scores[i * width + j] as number;
  const matched = (i: number, j: number): number =>
    score(i - 1, j - 1) + likeness(known[i - 1] as Mark, seen[j - 1] as Mark);
  let best = { i: 0, j: 0, score: Number.NEGATIVE_INFINITY };
  for (let i = 1; i <= known.length; i++) {
    for (let j = 1; j <= seen.length; j++) {
      const match = matched(i, j);
      scores[i * width + j] = Math.max(match, score(i - 1, j) - DELETED, score(i, j - 1) - INSERTED);
      if (match > Number.NEGATIVE_INFINITY && match >= best.score) best = { i, j, score: match };
    }
  }
  const pairs: Pair[] = [];
  for (let { i, j } = best; i > 0 && j > 0; ) {
    if (pairs.length === 0 || score(i, j) === matched(i, j)) pairs.push([--i, --j]);
    else if (score(i, j) === score(i - 1, j) - DELETED) i--;
    else j--;
  }
  return pairs.reverse();
}

function likeness(a: Mark, b: Mark): number {
  if (!isSameMessage(a, b)) return Number.NEGATIVE_INFINITY;
  return (a.id && b.id ? SAME_ID : SAME_TEXT) + (a.at === b.at ? SAME_INDEX : 0);
}

/** Adds the messages beside a match that were edited and have no id, or that have only been given another id. */
export function withEdits(matches: readonly Pair[], known: readonly Mark[], seen: readonly Mark[]): Pair[] {
  const run = ([i, j]: Pair, step: 1 | -1, end?: Pair): Pair[] => {
    const pairs: Pair[] = [];
    for (let [k, s] = [i + step, j + step]; k !== end?.[0] && s !== end?.[1]; k += step, s += step) {
      const [before, now] = [known[k], seen[s]];
      if (!before || !now || !mayBeSame(before, now)) break;
      pairs.push([k, s]);
    }
    return pairs;
  };
  const earlier = matches[0] ? run(matches[0], -1).reverse() : [];
  return [...earlier, ...matches.flatMap((pair, at) => [pair, ...run(pair, 1, matches[at + 1])])];
}

function mayBeSame(before: Mark, now: Mark): boolean {
  return before.isUser === now.isUser && (!before.id || !now.id || before.digest === now.digest);
}
