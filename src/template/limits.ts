import { YeanayError } from "../validation/errors";

export const MAX_TEMPLATE_LENGTH = 4 * 2 ** 20;
const MAX_NESTING = 100;
const MAX_RENDERED_LENGTH = 16 * 2 ** 20;
const MAX_STEPS = 4_000_000;
const CHARACTERS_PER_STEP = 16;
/** Searching text is far quicker than building it, and keeps nothing. */
const COMPARED_CHARACTERS_PER_STEP = 128;
/** Beyond what each piece of a call has of its own. */
const SHARED_STEPS = 1_000_000;
const OWN_STEPS = 64;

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
  readonly #limit: number;
  readonly #shared: Meter | undefined;
  #steps = 0;

  constructor(limit = MAX_STEPS, shared?: Meter) {
    this.#limit = limit;
    this.#shared = shared;
  }

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps <= this.#limit) return;
    if (!this.#shared) throw limitError("expansion", this.#limit, "steps");
    this.#shared.spend(Math.min(steps, this.#steps - this.#limit));
  }

  spendOn(text: string): void {
    this.spend(text.length / CHARACTERS_PER_STEP);
  }

  spendOnComparing(text: string): void {
    this.spend(text.length / COMPARED_CHARACTERS_PER_STEP);
  }
}

/**
 * Meters for the pieces of one call, such as a lorebook's entries. Each has a little of its own, by its length, so
 * that one which uses up what they share does not take the plain ones with it.
 */
export function sharedMeters(): (source: string) => Meter {
  const shared = new Meter(SHARED_STEPS);
  return (source) => new Meter(OWN_STEPS + source.length, shared);
}
