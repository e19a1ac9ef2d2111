import { optionError } from "../validation/errors";

/** Text that a template will hold as it is, whatever tags it has: a retrieved document, a code sample, a user's note. */
export function escapeTemplate(text: string): string {
  if (typeof text !== "string") throw optionError("text", "expected a string");
  const taken = new Set(text.match(/(?<=\{\{\/raw)\d*(?=\}\})/g));
  let fence = "";
  for (let number = 1; taken.has(fence); number++) fence = String(number);
  return `{{#raw${fence}}}${text}{{/raw${fence}}}`;
}
