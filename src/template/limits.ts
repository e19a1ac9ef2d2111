import { YeanayError } from "../validation/errors";

export const MAX_TEMPLATE_LENGTH = 4 * 2 ** 20;
const MAX_NESTING = 100;
const MAX_RENDERED_LENGTH = 16 * 2 ** 20;
const MAX_STEPS = 4_000_000;
const CHARACTERS_PER_STEP = 16;

export function limitError(name: string, limit: number, unit: string): YeanayError {
  const amount = limit.toLocaleString("en");
  return new YeanayError("template_limit", `The template is past the ${name} limit of ${amount} ${unit}.`);
}

export function checkNesting(depth: number): void {
  if (depth > MAX_NESTING) throw limitError("nesting", MAX_NESTING, "levels");
}

export function checkRenderedLength(length: number): void {
  if (length > MAX_RENDERED_LENGTH) throw limitError("rendered size", MAX_RENDERED_LENGTH, "characters");
}

/** Counts the work of one plan or render, since a few lines can expand without end and print nothing. */
export class Meter {
  #steps = 0;

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw limitError("expansion", MAX_STEPS, "steps");
  }

  spendOn(text: string): void {
    this.spend(text.length / CHARACTERS_PER_STEP);
  }
}
