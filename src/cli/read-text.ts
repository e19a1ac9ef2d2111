import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { YeanayError } from "../validation/errors";

const MAX_FILE_MB = 256;

const PROBLEMS = new Map([
  ["ENOENT", "there is no such file"],
  ["EISDIR", "this is a folder, not a file"],
  ["EACCES", "permission denied"],
  ["ERR_ENCODING_INVALID_ENCODED_DATA", "this is not UTF-8 text. Save it as UTF-8."],
]);

export function fileError(path: string, problem: string): YeanayError {
  return new YeanayError("invalid_file", `${path === "-" ? "Standard input" : path}: ${problem}`);
}

/** Reads a file, or standard input for "-", and hands it to `parse`. Every error names the file. */
export async function readBytesWith<T>(path: string, parse: (bytes: Uint8Array) => T): Promise<T> {
  try {
    const limit = MAX_FILE_MB * 2 ** 20;
    const bytes = await buffer(path === "-" ? process.stdin : createReadStream(path, { end: limit }));
    if (bytes.length > limit) throw new Error(`it is larger than the limit of ${MAX_FILE_MB} MB`);
    return parse(bytes);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw fileError(path, PROBLEMS.get(code) ?? message.replace(/^The file cannot be read: /, ""));
  }
}

export function decode(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
}

export function readWith<T>(path: string, parse: (text: string) => T): Promise<T> {
  return readBytesWith(path, (bytes) => parse(decode(bytes)));
}

/** `place` names the text in the error, such as "Line 3". */
export function parseJson(text: string, place = "it"): unknown {
  try {
    return JSON.parse(text.trim());
  } catch (error) {
    throw new Error(`${place} is not valid JSON (${(error as Error).message.replace(/\s+/g, " ")})`);
  }
}
