import { NONE_OF_THESE } from "yeanay";
import { claimsOf } from "../../providers/builtin/src/encoder/text/claims";
import {
  claimSegment,
  type Piece,
  piecesOf,
  type Segment,
  type Sight,
  seenByClaims,
  seenByPiece,
} from "../../providers/builtin/src/encoder/text/pieces";
import type { Tokenizer } from "../../providers/builtin/src/encoder/text/tokenizer";
import { windowText } from "../../providers/builtin/src/encoder/text/window-text";
import { outcomesOf } from "../../src/questions/question";
import type { Example } from "./examples";

interface RenderedSegment extends Segment {
  /** The pieces that it sees, each as its index and its relation. */
  readonly sees: readonly (readonly [number, number])[];
}

/** A chat's examples for the trainer, which has no tokenizer and no prompt of its own. */
export interface Rendered {
  /** What several examples share stands once. */
  readonly pieces: RenderedSegment[];
  readonly claims: RenderedSegment[];
  /** Each takes the next `claims` claims. "No" or "none of these" stands after them, if it is allowed. */
  readonly questions: { claims: number; allowsNone: boolean; answer: number }[];
}

type Numbered = Piece & { readonly index: number };

export function render(examples: readonly Example[], tokenizer: Tokenizer): Rendered {
  const rendered: Rendered = { pieces: [], claims: [], questions: [] };
  const indexes = new Map<string, number>();
  const listed = (sights: Sight<Numbered>[]): RenderedSegment["sees"] =>
    sights.map(({ piece, relation }) => [piece.index, relation]);
  const add = (pieces: readonly Piece[]): Numbered[] => {
    const numbered = pieces.map((piece) => ({ ...piece, index: -1 }));
    for (const [at, piece] of numbered.entries()) {
      const segment = {
        ids: piece.ids,
        marks: piece.marks,
        sees: listed(seenByPiece(numbered.slice(0, at), piece)),
      };
      const key = JSON.stringify(segment);
      piece.index = indexes.get(key) ?? rendered.pieces.push(segment) - 1;
      indexes.set(key, piece.index);
    }
    return numbered;
  };
  for (const { state, question, expected } of examples) {
    const { messages, facts } = piecesOf(windowText(state), tokenizer);
    const sees = listed(seenByClaims(add(messages), add(facts)));
    const claims = claimsOf(question);
    rendered.claims.push(...claims.map((claim) => ({ ...claimSegment(claim, tokenizer), sees })));
    const outcomes: readonly unknown[] = question.kind === "yesNo" ? [true, false] : outcomesOf(question);
    rendered.questions.push({
      claims: claims.length,
      allowsNone: question.kind === "yesNo" || outcomes.includes(NONE_OF_THESE),
      answer: outcomes.indexOf(expected),
    });
  }
  return rendered;
}
