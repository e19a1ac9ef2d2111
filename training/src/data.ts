import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { readWith } from "../../src/cli/read-text";
import { toCase } from "../../src/evaluation/cases";
import { parseRecords } from "../../src/evaluation/parse-cases";
import { check } from "../../src/validation/parse";
import { estimateStateTokens } from "../../src/window/estimate";
import { chatSchema } from "./chat";
import { type Example, exampleOfCase, examplesOfChat } from "./examples";

/** About what the built-in provider reads by default. Training's memory grows with the square of it. */
const MAX_WINDOW_TOKENS = 4_000;

/** The examples of one line, which share a chat. */
export interface Labelled {
  /** The file's name. */
  readonly subject: string;
  readonly examples: readonly Example[];
}

/** Reads a file, or every `.jsonl` file in a folder. */
export async function readData(path: string): Promise<Labelled[]> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    const names = readdirSync(path).filter((name) => /^[^.].*\.jsonl$/i.test(name));
    return (await Promise.all(names.sort().map((name) => readData(join(path, name))))).flat();
  }
  const subject = basename(path).replace(/\.jsonl?$/i, "");
  return (await readWith(path, parseData)).map((examples) => ({ subject, examples }));
}

export async function readAllData(paths: readonly string[]): Promise<Labelled[]> {
  const each = await Promise.all(paths.map(readData));
  const empty = paths.find((_, index) => each[index]?.length === 0);
  if (empty)
    throw new Error(`${empty}: there is no labelled line here. A folder is searched for .jsonl files.`);
  return each.flat();
}

/** Each line, or each item of a JSON array, is a chat or a case of `yeanay/evaluation`. */
export function parseData(text: string): Example[][] {
  return parseRecords(text, (value, place) => {
    const isCase = typeof value === "object" && value !== null && "statement" in value;
    const labelled = isCase ? toCase(value, place) : undefined;
    try {
      return withinLimit(labelled ? [exampleOfCase(labelled)] : examplesIn(value));
    } catch (cause) {
      throw new Error(`${place}: ${(cause as Error).message}`, { cause });
    }
  });
}

function withinLimit(examples: Example[]): Example[] {
  if (examples.every(({ state }) => estimateStateTokens(state) <= MAX_WINDOW_TOKENS)) return examples;
  throw new Error(
    `the chat is longer than the limit of ${MAX_WINDOW_TOKENS} tokens. Keep its last messages.`,
  );
}

function examplesIn(value: unknown): Example[] {
  const result = check(chatSchema, value);
  if (!("value" in result)) throw new Error(`"${result.field || "the chat"}": ${result.problem}`);
  const examples = examplesOfChat(result.value);
  if (examples.length === 0) throw new Error("the chat has no labels");
  return examples;
}
