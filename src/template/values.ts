import type { Node, Operator } from "./syntax";

const NUMBER = /^\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?\s*$/i;
const FALSY = /^(?:false|0|no|off|null|undefined)?$/i;

export function toNumber(text: string): number | undefined {
  const number = NUMBER.test(text) ? Number(text) : undefined;
  return Number.isFinite(number) ? number : undefined;
}

export function isTruthy(text: string): boolean {
  return !FALSY.test(text.trim());
}

export function isBlank(nodes: readonly Node[]): boolean {
  return nodes.every((node) => typeof node === "string" && !node.trim());
}

/** Trimmed, with each run of whitespace as one space: the form in which statements are asked and compared. */
export function collapse(text: string): string {
  return text
    .trim()
    .replace(/\s{2,}|[^\S ]/g, " ")
    .toWellFormed();
}

/** The sum of two numbers, and otherwise the two texts joined. */
export function add(current: string, amount: string): string {
  const [a, b] = [toNumber(current || "0"), toNumber(amount)];
  if (a === undefined || b === undefined) return current + amount;
  // Rounded, so that 0.1 and 0.2 make 0.3.
  return String(Number.isInteger(a + b) ? a + b : Number((a + b).toPrecision(15)));
}

export function compare(left: string, operator: Operator, right: string): boolean {
  if (operator === "contains" || operator === "not contains")
    return left.toLowerCase().includes(right.toLowerCase()) === (operator === "contains");
  const [a = Number.NaN, b = Number.NaN] = [toNumber(left), toNumber(right)];
  switch (operator) {
    case ">":
      return a > b;
    case "<":
      return a < b;
    case ">=":
      return a >= b;
    case "<=":
      return a <= b;
    default:
      return (a === b || left.trim().toLowerCase() === right.trim().toLowerCase()) === (operator === "==");
  }
}
