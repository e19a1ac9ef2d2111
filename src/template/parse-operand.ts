import { isBuiltIn, isCharacterMacro } from "./context";
import { readModifiers } from "./parse-modifiers";
import type { Scanner } from "./scanner";
import { macroNode, type Node, type Operand, type StatementKind, UNSET } from "./syntax";
import { isBlank, toNumber } from "./values";

const DECISION = /decision(_choice)?\s*:/iy;
const VARIABLE = /var[:.]/iy;
// Any word before a quoted text, or something like "decision" before any text.
const UNKNOWN_PREFIX =
  /(?:[\w-]+(?: choice)?\s*:\s*(?=["'\u2018-\u201F])|de[cs]{1,2}i?[cst]{1,2}i?on[\w-]*\s*:(?!:))/iy;
const QUOTED_NEXT = /:\s*(?=["'\u2018-\u201F])/y;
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
    return { type: "text", nodes: [macroNode("getvar", [readText(scanner, depth)])] };
  if (scanner.take(UNKNOWN_PREFIX)) {
    const message = 'This prefix is neither "decision:" nor "decision_choice:", so the test is false.';
    scanner.state.diagnostics.add("error", "unknown_prefix", scanner.locate(start), message);
    readText(scanner, depth);
    readModifiers(scanner, "yesNo", depth);
    return UNSET;
  }
  const word = scanner.unquoted();
  if (!word) scanner.fail();
  return toOperand(word, scanner, start, depth);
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
  if (isBuiltIn(keyword)) {
    if (isCharacterMacro(keyword)) state.characterUses++;
    return { type: "text", nodes: [macroNode(keyword)] };
  }
  const nodes = state.parseText(word, scanner.locate(start), depth);
  if (nodes.some((node) => typeof node !== "string")) return { type: "text", nodes };
  const [name = "", ...args] = word.replace(/::?/, "::").split("::");
  return {
    type: "word",
    text: word,
    macro: macroNode(
      name,
      args.map((text) => [text]),
    ),
  };
}
