import { YeanayError } from "./errors";
import { containerOf, FILE_KINDS, type FileKind, kindOf } from "./file-kind";

/** A file's text, its bytes, or what `JSON.parse` made of it. */
export type ExportFile = string | Uint8Array | ArrayBuffer | object;

/** The one value of a JSON file, or one line's of a JSON Lines file. */
export interface JsonRecord {
  /** `undefined` for a line that is not JSON. */
  readonly value: unknown;
  readonly line?: number;
}

export const MAX_FILE_MB = 64;
const MAX_CHAT_MB = 256;

export function invalidFile(problem: string): YeanayError {
  return new YeanayError("invalid_file", `The file cannot be read: ${problem}`);
}

/** A file's bytes, text or parsed value, whichever it was given as, once its size is checked. */
export function withinLimit(file: ExportFile, kind?: FileKind): string | Uint8Array | object {
  if (typeof (file as Blob | null)?.arrayBuffer === "function")
    throw invalidFile("it is a File or Blob. Pass `await file.arrayBuffer()`.");
  const content = toBytes(file) ?? file;
  const limit = kind === undefined || kind === "chat" || kind === "cases" ? MAX_CHAT_MB : MAX_FILE_MB;
  if ((typeof content === "string" || content instanceof Uint8Array) && content.length > limit * 2 ** 20)
    throw invalidFile(`it is larger than ${limit} MB.`);
  return content;
}

function toBytes(file: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(file)) return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  return Object.prototype.toString.call(file) === "[object ArrayBuffer]"
    ? new Uint8Array(file as ArrayBuffer)
    : undefined;
}

export function toText(content: string | Uint8Array): string {
  if (typeof content === "string") return content.replace(/^\uFEFF/, "");
  const container = containerOf(content);
  if (container === "png")
    throw invalidFile("it is a picture. If it is a character card, readCard() reads it.");
  if (container)
    throw invalidFile("it is an archive. readCard() reads a CHARX card; unpack any other first.");
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(content);
  } catch {
    const isPicture = /^(?:\xff\xd8\xff|GIF8|RIFF)/.test(String.fromCharCode(...content.subarray(0, 4)));
    throw invalidFile(
      isPicture
        ? "it is a JPEG, WebP or GIF picture. Only a PNG holds a card, so fetch the original."
        : "it is not UTF-8 text. Save it as UTF-8.",
    );
  }
}

/** The JSON values of a file. One of another kind than `wanted` throws, and names its reader. */
export function openFile(file: ExportFile, wanted?: FileKind): [JsonRecord, ...JsonRecord[]] {
  const content = withinLimit(file, wanted);
  const isParsed = typeof content !== "string" && !(content instanceof Uint8Array);
  const records = isParsed ? [{ value: content }] : toRecords(toText(content));
  const kind = kindOf(records[0]?.value);
  if (wanted && kind && kind !== wanted) {
    const [name, reader] = FILE_KINDS[kind];
    throw invalidFile(`it is ${name}, which ${reader} reads, and not ${FILE_KINDS[wanted][0]}.`);
  }
  return records as [JsonRecord];
}

function toRecords(text: string): JsonRecord[] {
  if (text.trim() === "") throw invalidFile("it is empty.");
  const whole = parse(text);
  if ("value" in whole) return [whole];
  const lines = text.split(/\r\n?|\n/);
  const first = parse(lines.find((line) => line.trim()) ?? "");
  if (!("value" in first) || typeof first.value !== "object")
    throw invalidFile(
      /^[^{[]*\bstatement\b/i.test(lines[0] ?? "")
        ? "it is a table of labelled cases, which parseCases() reads."
        : `it is not valid JSON${whole.place}.`,
    );
  return lines.flatMap((line, index) =>
    line.trim() ? { value: undefined, ...parse(line), line: index + 1 } : [],
  );
}

function parse(text: string): { value: unknown } | { place: string } {
  try {
    return { value: JSON.parse(text.trim()) };
  } catch (error) {
    // The parser's own message quotes the file, which may hold a key.
    const place = /line \d+ column \d+|position \d+/.exec((error as Error).message);
    return { place: place ? `, at ${place[0]}` : "" };
  }
}
