import type { Answer, Unanswered } from "../questions/answer";

export function ensure(condition: unknown, broken: string): asserts condition {
  if (!condition) throw new Error(`The provider breaks the contract: ${broken}`);
}

export function answered<A extends Answer>(answer: A): Exclude<A, Unanswered<string>> {
  ensure(answer.status === "answered", `a question went unanswered (${answer.reason}). ${answer.message}`);
  return answer as Exclude<A, Unanswered<string>>;
}

export function ensureSame(a: Answer, b: Answer, tolerance: number, when: string): void {
  const [first, second] = [numbersOf(a), numbersOf(b)];
  const same = first.every((value, index) => Math.abs(value - (second[index] ?? Number.NaN)) <= tolerance);
  ensure(same, `an answer changed ${when}, from ${first} to ${second}.`);
}

function numbersOf(answer: Answer): number[] {
  const given = answered(answer);
  return "probability" in given ? [given.probability] : Object.values(given.probabilities);
}
