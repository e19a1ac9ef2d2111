import { isCharacterMacro, isKeyword } from "./macros/names";
import { readModifiers } from "./parse-modifiers";
import type { Scanner } from "./scanner";
import { macroNode, type Node, type Operand, type StatementKind, UNSET } from "./syntax";
import { isBlank, toNumber } from "./values";

const DECISION = /[\p{Cf}@]*decision(_choice)?[\s\p{Cf}]*[:：﹕]/iuy;
const VARIABLE = /var[:.]/iy;
// Any word before a quoted text, or something like "decision" before any text.
const UNKNOWN_PREFIX =
  /(?:[\w-]+(?: choice)?\s*[:：﹕]\s*(?=["'\u2018-\u201F])|de[cs]{1,2}i?[cst]{1,2}i?on[\w-]*\s*:(?!:))/iy;
/** In a bare word, which would else be true: a quoted text, or "decision" with more after it. */
const STRAY_STATEMENT = /["\u201C-\u201F«»「」『』]|(?:^|\W)de[cs]{1,2}i?[cst]{1,2}i?on[\w-]*[^\w.-]/i;
/** `decision="…"`, as in HTML. Two equals signs compare a variable of that name. */
const ASSIGNED_STATEMENT = /decision(?:_choice)?\s*=\s*(?=["'\u2018-\u201F])/iy;
const QUOTED_NEXT = /[:：]\s*(?=["'\u2018-\u201F])/y;
const KEYWORD_ALIASES = new Map([
  ["character", "char"],
  ["speaker", "char"],
]);

export function readOperand(scanner: Scanner, depth: number): Operand {
  const start = scanner.skipSpaces();
  const nodes = scanner.quoted(depth);
  if (nodes) return { type: "text", nodes, literal: true, description: readDescription(scanner, depth) };
  const prefix = scanner.take(DECISION);
  if (prefix) return readDecision(scanner, prefix[1] ? "choice" : "yesNo", start, depth);
  if (scanner.take(VARIABLE))
    return {
      type: "text",
      nodes: [macroNode("getvar", scanner.state.dialect, scanner.locate(start), [readText(scanner, depth)])],
    };
  if (scanner.take(UNKNOWN_PREFIX) ?? scanner.take(ASSIGNED_STATEMENT)) {
    readText(scanner, depth);
    readModifiers(scanner, "yesNo", depth);
    return unknownPrefix(scanner, start);
  }
  const word = scanner.unquoted();
  if (!word) scanner.fail();
  const bare = word
    .replace(/\{\{.*\}\}|<<.*>>/s, "")
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "");
  return STRAY_STATEMENT.test(bare) ? unknownPrefix(scanner, start) : toOperand(word, scanner, start, depth);
}

function unknownPrefix(scanner: Scanner, start: number): Operand {
  const message = 'This is neither decision:"…" nor decision_choice:"…", so the test is false.';
  scanner.state.diagnostics.add("error", "unknown_prefix", scanner.locate(start), message);
  return UNSET;
}

function readDescription(scanner: Scanner, depth: number): Node[] | undefined {
  return scanner.take(QUOTED_NEXT) ? scanner.quoted(depth) : undefined;
}

function readText(scanner: Scanner, depth: number): Node[] {
  const offset = scanner.locate(scanner.at);
  return scanner.quoted(depth) ?? scanner.state.parseText(scanner.unquoted(), offset, depth);
}

function readDecision(scanner: Scanner, kind: StatementKind, start: number, depth: number): Operand {
  const quoted = scanner.quoted(depth);
  const statement = quoted ?? readText(scanner, depth);
  const modifiers = quoted ? readModifiers(scanner, kind, depth) : {};
  if (isBlank(statement)) {
    scanner.warn(
      "empty_statement",
      start,
      "This statement is empty, so nothing is asked and the test is false.",
    );
    return UNSET;
  }
  if (!quoted)
    scanner.warn(
      "unquoted_statement",
      start,
      'Put this statement in quotes: it ends at the next operator, even "is".',
    );
  const offset = scanner.locate(start);
  return {
    type: "decision",
    kind,
    statement,
    modifiers,
    offset,
    place: scanner.state.diagnostics.place(offset),
  };
}

function toOperand(word: string, scanner: Scanner, start: number, depth: number): Operand {
  const { state } = scanner;
  if (toNumber(word) !== undefined || /^(true|false)$/i.test(word))
    return { type: "text", nodes: [word], literal: true };
  const lowered = word.replace(/^@/, "").toLowerCase();
  const keyword = KEYWORD_ALIASES.get(lowered) ?? lowered;
  if (isKeyword(keyword)) {
    if (isCharacterMacro(keyword)) state.characterUses++;
    return { type: "text", nodes: [macroNode(keyword, state.dialect, scanner.locate(start))] };
  }
  const nodes = state.parseText(word, scanner.locate(start), depth);
  if (nodes.some((node) => typeof node !== "string")) return { type: "text", nodes };
  const [name = "", ...args] = word.replace(/::?/, "::").split("::");
  return {
    type: "word",
    text: word,
    macro: macroNode(
      name,
      state.dialect,
      scanner.locate(start),
      args.map((text) => [text]),
      /^[^:]*::?/.exec(word)?.[0],
    ),
  };
}
