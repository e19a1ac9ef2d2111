import { optionError } from "../validation/errors";

/** What {@link escapeTemplate} writes, with the text as its second group. One that never ends takes the rest. */
export const ESCAPED = /\{\{#raw(\d*)\}\}(.*?)(?:\{\{\/raw\1\}\}|$)/gs;

/** Text that a template will hold as it is, whatever tags it has: a retrieved document, a code sample, a user's note. */
export function escapeTemplate(text: string): string {
  if (typeof text !== "string") throw optionError("text", "expected a string");
  const taken = new Set(text.match(/(?<=\{\{\/raw)\d*(?=\}\})/g));
  let fence = "";
  for (let number = 1; taken.has(fence); number++) fence = String(number);
  return `{{#raw${fence}}}${text}{{/raw${fence}}}`;
}
