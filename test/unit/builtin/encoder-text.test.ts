import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { choice, score } from "yeanay";
import type { State } from "yeanay/provider";
import {
  LABEL_MARK,
  LOOKBACK_TOKENS,
  PIECE_TOKENS,
  RELATION,
} from "../../../providers/builtin/src/encoder/architecture";
import { claimsOf } from "../../../providers/builtin/src/encoder/text/claims";
import {
  type Piece,
  piecesOf,
  seenByClaims,
  seenByPiece,
  tokenCount,
} from "../../../providers/builtin/src/encoder/text/pieces";
import { windowText } from "../../../providers/builtin/src/encoder/text/window-text";
import { spelt, TOKENS, tokenizer } from "../../support/encoder";

const cut = (state: State) => piecesOf(windowText(state), tokenizer);
const chat = (...contents: string[]) => ({
  kind: "chat" as const,
  messages: contents.map((content) => ({ role: "user", name: "Sam", content })),
});
const labels = ({ ids, marks }: Piece) => spelt(ids.filter((_, at) => (marks[at] as number) >= LABEL_MARK));

describe("the tokenizer", () => {
  test("takes the likeliest cut", () => {
    expect(tokenizer.encode("word wo").map((id) => TOKENS[id])).toEqual(["▁word", "▁wo"]);
  });

  test("reads text as people type it like clean text", () => {
    expect(tokenizer.encode("\ufeff ｗｏｒｄ\r\n\u00a0\tword\u200b")).toEqual(tokenizer.encode("word word"));
  });

  test("makes no control token of text, and keeps an unknown character as its bytes", () => {
    expect(Math.min(...tokenizer.encode("[SEP] [CLS] <0>"))).toBeGreaterThanOrEqual(260);
    expect(spelt(tokenizer.encode("a😀"))).toBe(" a<240><159><152><128>");
  });
});

describe("a window's pieces", () => {
  test("hold every word of a message of any length, each piece under its speaker's name", () => {
    const text = fc.array(fc.constantFrom("word ", "word. ", "ab", "!\n", "x".repeat(200)), {
      maxLength: 300,
      size: "max",
    });
    fc.assert(
      fc.property(text, (parts) => {
        const { messages } = cut(chat(parts.join("")));
        expect(messages.every((piece) => piece.ids.length <= PIECE_TOKENS && labels(piece) === " Sam:")).toBe(
          true,
        );
        const words = messages.map(({ ids }) => spelt(ids.slice(3, -1))).join("");
        expect(words.replaceAll(" ", "")).toBe(parts.join("").replace(/\s/g, ""));
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test("mark no name that stands inside a message", () => {
    expect(cut(chat("Hello.\nMira: I agree.")).messages.map(labels)).toEqual([" Sam:"]);
  });

  test("hold JSON in words, with only its keys marked", () => {
    const [piece] = cut({ kind: "data", value: { a: "x, b: y", c: [1, { d: null }], e: {}, f: "" } })
      .messages as [Piece];
    expect(spelt(piece.ids)).toBe('[CLS] a: x, b: y, c: [1, { d: null}], e: {}, f: ""[SEP]');
    expect(labels(piece)).toBe(" a: c: d: e: f:");
  });

  test("are all seen by a claim, each by its age, and the facts too", () => {
    const { messages, facts } = cut({ ...chat("a", "b", "c", "d", "word ".repeat(200)), facts: { g: 1 } });
    const { older, twoBack, oneBack, restOfLatest, endOfLatest } = RELATION;
    expect(seenByClaims(messages, facts).map(({ relation }) => relation)).toEqual([
      older,
      older,
      twoBack,
      oneBack,
      restOfLatest,
      endOfLatest,
      RELATION.facts,
    ]);
  });

  test("look back only so far while they are read", () => {
    const { messages } = cut(chat("word ".repeat(2_000)));
    const seen = tokenCount(seenByPiece(messages, { message: 1 }).map(({ piece }) => piece));
    expect(seen).toBeLessThanOrEqual(LOOKBACK_TOKENS);
    expect(seen).toBeGreaterThan(LOOKBACK_TOKENS - PIECE_TOKENS);
  });
});

test("an option is a claim, and a level also says where it stands", () => {
  expect(claimsOf(choice("Plan", { fight: null, sneak: "go unseen" }))).toEqual([
    "Plan: fight.",
    "Plan: sneak (go unseen).",
  ]);
  expect(claimsOf(score("Risk", ["low", "high"]))).toEqual(["Risk: low. (1/2)", "Risk: high. (2/2)"]);
});
