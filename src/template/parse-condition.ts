import { checkNesting } from "./limits";
import { readOperand } from "./parse-operand";
import { type ConditionSource, OPERATOR, Scanner } from "./scanner";
import { type Condition, FALSE, type Operand, type Operator, type Test } from "./syntax";

// The words count only after a closing quote or parenthesis, since a bare word runs on over them.
const OR = /\|\||or(?=\s)/iy;
const AND = /&&|and(?=\s)/iy;
const NOT = /!(?!=)/y;
const OPEN = /\(/y;
const CLOSE = /\)/y;

/** One `||` chain, which remembers the left side of its last equality for the shorthand. */
interface Chain {
  last?: Operand;
  /** `last` as it was at the latest `||`, so that `a == 1 && "b"` is no shorthand. */
  subject?: Operand;
}

/** Parses what follows `#if`. A condition that is empty or makes no sense is false. */
export function parseCondition(source: ConditionSource, tagOffset: number, depth: number): Condition {
  const { diagnostics } = source.state;
  const scanner = new Scanner(source);
  if (!scanner.more) {
    diagnostics.add("error", "empty_condition", tagOffset, "This condition is empty, so it is false.");
    return FALSE;
  }
  const condition = readChain(scanner, depth);
  if (scanner.more) scanner.fail();
  if (scanner.brokenAt === undefined) return condition;
  const message =
    "The condition cannot be read from here on, so it is false. Check its quotes, parentheses and operators.";
  diagnostics.add("error", "invalid_condition", source.locate(scanner.brokenAt), message);
  return FALSE;
}

function readChain(scanner: Scanner, depth: number): Condition {
  checkNesting(depth);
  const chain: Chain = {};
  return readList(scanner, "or", OR, () => {
    chain.subject = chain.last;
    return readList(scanner, "and", AND, () => readTerm(scanner, chain, depth));
  });
}

function readList(scanner: Scanner, type: "or" | "and", separator: RegExp, read: () => Condition): Condition {
  const terms = [read()];
  while (scanner.take(separator)) terms.push(read());
  return terms.length > 1 ? { type, terms } : (terms[0] as Condition);
}

function readTerm(scanner: Scanner, chain: Chain, depth: number): Condition {
  let negated = false;
  while (scanner.take(NOT)) negated = !negated;
  let term: Condition;
  if (scanner.take(OPEN)) {
    term = readChain(scanner, depth + 1);
    if (!scanner.take(CLOSE)) scanner.fail();
  } else term = readTest(scanner, negated ? {} : chain, depth);
  return negated ? { type: "not", term } : term;
}

function readTest(scanner: Scanner, chain: Chain, depth: number): Test {
  const left = readOperand(scanner, depth + 1);
  const written = scanner.take(OPERATOR)?.[0];
  if (written) {
    const operator = toOperator(written.toLowerCase());
    if (operator === "==") chain.last = left;
    return { type: "test", left, comparison: { operator, right: readOperand(scanner, depth + 1) } };
  }
  const mayBeLiteral = left.type === "word" || (left.type === "text" && left.literal);
  if (!chain.subject || !mayBeLiteral) return { type: "test", left };
  return { type: "test", left: chain.subject, comparison: { operator: "==", right: left }, shorthand: true };
}

function toOperator(written: string): Operator {
  if (/^(=+|is)$/.test(written)) return "==";
  if (/^(!|is\s)/.test(written)) return "!=";
  if (/^[<>]/.test(written)) return written as Operator;
  return written.startsWith("not") ? "not contains" : "contains";
}
