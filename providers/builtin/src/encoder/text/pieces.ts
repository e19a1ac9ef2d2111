import { LABEL_MARK, LOOKBACK_TOKENS, MARK, PIECE_TOKENS, RELATION } from "../architecture";
import { END_TOKEN, START_TOKEN, type Tokenizer } from "./tokenizer";
import type { Passage, WindowText } from "./window-text";

/** Tokens that the model reads in one go. */
export interface Segment {
  readonly ids: readonly number[];
  readonly marks: readonly number[];
}

/** A message, or part of a long one. */
export interface Piece extends Segment {
  /** Which message of the window it is from. */
  readonly message: number;
}

export interface WindowPieces {
  readonly messages: readonly Piece[];
  /** Read apart from the chat, so that neither has to be read again when the other changes. */
  readonly facts: readonly Piece[];
}

/** An earlier piece, as something that follows it sees it. */
export interface Sight<P extends Piece = Piece> {
  readonly piece: P;
  readonly relation: number;
}

const MAX_REPEATED_NAME_TOKENS = 24;
const AFTER_SENTENCE = /(?<=[.!?…]["'”’»*)]?\s)|(?<=[。！？।\n])(?![」』”）\n])/u;

export function piecesOf({ messages, facts }: WindowText, tokenizer: Tokenizer): WindowPieces {
  const cut = (passage: Passage, message: number): Piece[] =>
    segmentsOf(passage, tokenizer).map((segment) => ({ ...segment, message }));
  return { messages: messages.flatMap(cut), facts: facts ? cut(facts, 0) : [] };
}

export function claimSegment(claim: string, tokenizer: Tokenizer): Segment {
  const ids = [START_TOKEN, ...tokenizer.encode(claim), END_TOKEN];
  return { ids, marks: ids.map(() => MARK.claim) };
}

export function tokenCount(segments: readonly Segment[]): number {
  return segments.reduce((count, { ids }) => count + ids.length, 0);
}

/** Cuts between sentences where it can, and names the speaker again in each segment. */
function segmentsOf({ role, speaker, spans }: Passage, tokenizer: Tokenizer): Segment[] {
  const mark = role === "user" || role === "assistant" ? MARK[role] : MARK.other;
  const name = speaker === undefined ? [] : tokenizer.encode(`${speaker}:`);
  const segments: { ids: number[]; marks: number[] }[] = [];
  let current = { ids: [START_TOKEN], marks: [mark as number] };
  const close = (): void => {
    segments.push({ ids: [...current.ids, END_TOKEN], marks: [...current.marks, mark] });
    const repeated = name.slice(-MAX_REPEATED_NAME_TOKENS);
    current = { ids: [START_TOKEN, ...repeated], marks: [mark, ...repeated.map(() => mark + LABEL_MARK)] };
  };
  const add = (ids: readonly number[], isLabel: boolean): void => {
    const filled = current.ids.length;
    // A key needs room for its value too.
    if (filled > PIECE_TOKENS / 2 && filled + ids.length + (isLabel ? 8 : 0) >= PIECE_TOKENS) close();
    for (const id of ids) {
      if (current.ids.length === PIECE_TOKENS - 1) close();
      current.ids.push(id);
      current.marks.push(isLabel ? mark + LABEL_MARK : mark);
    }
  };
  add(name, true);
  for (const { text, isLabel = false } of spans)
    for (const sentence of text.split(AFTER_SENTENCE)) add(tokenizer.encode(sentence), isLabel);
  close();
  return segments;
}

function sights<P extends Piece>(pieces: readonly P[], latest: number): Sight<P>[] {
  return pieces.map((piece, at) => {
    const age = latest - piece.message;
    const inLatest = at === pieces.length - 1 ? RELATION.endOfLatest : RELATION.restOfLatest;
    return { piece, relation: [inLatest, RELATION.oneBack, RELATION.twoBack][age] ?? RELATION.older };
  });
}

/** What a piece sees while it is read: the nearest of those before it. */
export function seenByPiece<P extends Piece>(
  before: readonly P[],
  { message }: Pick<Piece, "message">,
): Sight<P>[] {
  let first = before.length;
  for (let room = LOOKBACK_TOKENS; first > 0; first--) {
    room -= (before[first - 1] as P).ids.length;
    if (room < 0) break;
  }
  return sights(before.slice(first), message);
}

/** What a claim sees: the whole window, then the facts. */
export function seenByClaims<P extends Piece>(messages: readonly P[], facts: readonly P[]): Sight<P>[] {
  return [
    ...sights(messages, messages.at(-1)?.message ?? 0),
    ...facts.map((piece) => ({ piece, relation: RELATION.facts })),
  ];
}
