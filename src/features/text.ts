import { tail } from "../window/fit";
import { withoutStackedMarks } from "../window/tidy";

const BEYOND_ASCII = /[^\0-\x7f]/;
/** One spelling for text that looks the same: accents composed, and a phone's curly apostrophe straightened. */
export function canonical(text: string): string {
  return BEYOND_ASCII.test(text) ? withoutStackedMarks(text).normalize().replaceAll("’", "'") : text;
}

/** As {@link canonical}, ignoring case. */
export function fold(text: string): string {
  const lower = text.toLowerCase();
  return BEYOND_ASCII.test(lower) ? canonical(lower).replaceAll("ς", "σ") : lower;
}

/** At most the first `length` code points. */
export function head(text: string, length: number): string {
  return text.length <= length ? text : [...text.slice(0, 2 * length)].slice(0, length).join("");
}

/** The start and the end of a text, `length` characters in all. */
export function withoutMiddle(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length >> 1)} […] ${tail(text, length >> 1)}`;
}
