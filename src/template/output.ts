import { checkRenderedLength, type Meter } from "./limits";

type Blank = "space" | "lineBreaks";

function withoutLastBreaks(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

/** Rendered text, as it grows. */
export class Output {
  readonly #meter: Meter;
  readonly #parts: string[] = [];
  #length = 0;
  /** What the next text loses at its start. */
  #skips: Blank | undefined;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  write(text: string): void {
    this.#meter.spendOn(text);
    const kept = this.#skips ? text.replace(this.#skips === "space" ? /^\s+/ : /^[\r\n]+/, "") : text;
    if (!kept) return;
    this.#skips = undefined;
    this.#length += kept.length;
    checkRenderedLength(this.#length);
    this.#parts.push(kept);
  }

  trimNext(blank: Blank = "space"): void {
    if (this.#skips !== "space") this.#skips = blank;
  }

  trimPrevious(blank: Blank = "space"): void {
    let last = "";
    while (!last && this.#parts.length > 0) {
      const part = this.#parts.pop() as string;
      last = blank === "space" ? part.trimEnd() : withoutLastBreaks(part);
    }
    this.#parts.push(last);
  }

  toString(): string {
    return this.#parts.join("");
  }
}
