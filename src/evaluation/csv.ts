import Papa from "papaparse";
import { YeanayError } from "../validation/errors";
import { fromJsonText } from "../validation/json-text";

const ALIASES = new Map([
  ["message", "text"],
  ["content", "text"],
  ["input", "text"],
  ["question", "statement"],
  ["label", "expected"],
  ["answer", "expected"],
  ["allownone", "allowNone"],
  ["minprobability", "minProbability"],
  ["max", "max"],
]);

/** Each row of a table of cases as the case's JSON, with its place. A cell that needs a list or an object holds JSON. */
export function csvRecords(text: string): [value: unknown, place: string][] {
  // Excel may name its separator on a first line.
  const [hint = "", named] = /^sep=(.)\r?\n/i.exec(text) ?? [];
  const table = text.slice(hint.length);
  const delimiter = named ?? /[,;\t]/.exec(table.trimStart())?.[0];
  const { data, errors } = Papa.parse<string[]>(table.replace(/\r\n?/g, "\n"), { delimiter, newline: "\n" });
  const refuse = (problem: string): never => {
    throw new YeanayError("invalid_file", problem);
  };
  const [head, ...rows] = [...data.entries()].filter(([, cells]) => cells.some((cell) => cell.trim()));
  const columns = (head?.[1] ?? []).map((cell) => cell.trim().toLowerCase());
  const names = columns.map((name) =>
    columns.includes(ALIASES.get(name) ?? name) ? name : (ALIASES.get(name) ?? name),
  );
  if (!names.includes("statement") || !names.includes("expected"))
    refuse('The file is not JSON, nor CSV whose first row names "statement" and "expected".');
  const quoting = errors.find(({ type }) => type === "Quotes");
  if (quoting) refuse(`Row ${(quoting.row ?? 0) + 1}: a quotation mark is not closed.`);
  return rows.map(([index, cells]) => {
    const place = `Row ${index + 1}`;
    if (cells.slice(names.length).some((cell) => cell.trim()))
      refuse(`${place} has more cells than the first. Put a text with "${delimiter}" in quotes.`);
    return [
      toRecord(Object.fromEntries(names.map((name, at) => [name, cells[at]?.trim() || undefined]))),
      place,
    ];
  });
}

function toRecord({ text, ...cells }: Readonly<Record<string, string | undefined>>): unknown {
  const list = (cell: string | undefined): unknown =>
    cell && !/^[[{]/.test(cell) ? cell.split("|").map((name) => name.trim()) : fromJsonText(cell);
  const structure = (cell: string | undefined): unknown =>
    cell && /^[[{]/.test(cell) ? fromJsonText(cell) : cell;
  const messages = structure(cells.messages) ?? text;
  return {
    ...cells,
    messages:
      typeof messages === "string" && !(cells.messages && /^\[\s*\{/.test(messages))
        ? [{ role: "user", content: messages }]
        : messages,
    state: structure(cells.state),
    facts: structure(cells.facts),
    criteria: structure(cells.criteria),
    options: list(cells.options),
    levels: list(cells.levels),
    allowNone: fromJsonText(cells.allowNone?.toLowerCase()),
    minProbability: fromJsonText(cells.minProbability),
    max: fromJsonText(cells.max),
    expected: cells.expected?.includes("|") ? list(cells.expected) : structure(cells.expected),
  };
}
