import { YeanayError } from "../validation/errors";
import { type ExportFile, openFile, toText, withinLimit } from "../validation/open-file";
import { type LabelledCase, toCase } from "./cases";
import { csvRecords } from "./csv";

/** Reads cases from JSON Lines, a JSON array or CSV, as text or bytes. A bad one throws an error that names its place. */
export function parseCases(file: ExportFile): LabelledCase[] {
  return parseRecords(file, toCase, "cases");
}

export function parseRecords<T>(
  file: ExportFile,
  read: (value: unknown, place: string) => T,
  kind?: "cases",
): T[] {
  const content = withinLimit(file);
  const text = typeof content === "string" || content instanceof Uint8Array ? toText(content) : undefined;
  if (text?.trim() === "") return [];
  if (text && !/^\s*[[{]/.test(text)) return csvRecords(text).map(([value, place]) => read(value, place));
  const records = openFile(text ?? content, kind);
  const [{ value: only }] = records;
  if (records.length === 1 && Array.isArray(only))
    return only.map((value, index) => read(value, `Case ${index + 1}`));
  return records.map(({ value, line = 1 }) => {
    if (value !== undefined) return read(value, `Line ${line}`);
    throw new YeanayError(
      "invalid_file",
      `Line ${line} is not valid JSON. Write one case to a line, in UTF-8.`,
    );
  });
}
