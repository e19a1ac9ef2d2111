import { checkRenderedLength, type Meter } from "./limits";

/** Rendered text, as it grows. */
export class Output {
  readonly #meter: Meter;
  readonly #parts: string[] = [];
  #length = 0;
  #skipsSpace = false;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  write(text: string): void {
    this.#meter.spendOn(text);
    const kept = this.#skipsSpace ? text.trimStart() : text;
    if (!kept) return;
    this.#skipsSpace = false;
    this.#length += kept.length;
    checkRenderedLength(this.#length);
    this.#parts.push(kept);
  }

  trimNext(): void {
    this.#skipsSpace = true;
  }

  trimPrevious(): void {
    let last = "";
    while (!last && this.#parts.length > 0) last = (this.#parts.pop() as string).trimEnd();
    this.#parts.push(last);
  }

  toString(): string {
    return this.#parts.join("");
  }
}
