import * as z from "zod/mini";
import { dialectSchema } from "../../template/compile";
import type { Character } from "../../template/context";
import type { Dialect } from "../../template/syntax";
import { containerOf, kindOf } from "../../validation/file-kind";
import * as lenient from "../../validation/lenient";
import { type ExportFile, invalidFile, withinLimit } from "../../validation/open-file";
import { check, parseOptions } from "../../validation/parse";
import { cardInCharx } from "./card/charx";
import { cardInPng } from "./card/png";
import { expectKind, type ImportProblem, openExport, problemAt, required } from "./export-file";
import { type ImportedLorebook, setFields } from "./lorebook/book";
import { readCharacterBook } from "./lorebook/character-book";

export interface ImportedCard {
  /** For a turn's `characters`, and for `pickSpeakers()`. */
  readonly character: Character & { readonly dialect: Dialect; readonly talkativeness?: number };
  /** The embedded lorebook, for `scanLorebook()`. It has no entries if the card has none. */
  readonly book: ImportedLorebook;
  /** The opening message, and then its alternatives. Each is a template. */
  readonly greetings: string[];
  /** The card's own fields, as they are. */
  readonly data: lenient.Fields;
  /** The book's included. */
  readonly problems: ImportProblem[];
}

export interface CardOptions {
  /** Whose macros and lorebook rules it follows. Default: Marinara's for a card with its fields, else SillyTavern's. */
  dialect?: Dialect | null;
}

/** Reads a character card: PNG, CHARX, or JSON of V1 to V3 or of Marinara Engine. A bad file throws. */
export function readCard(file: ExportFile, options: CardOptions = {}): ImportedCard {
  const chosen = parseOptions(z.strictObject({ dialect: dialectSchema }), options).dialect;
  const root = openExport(unpacked(file), "card");
  const [path, data] = fieldsOf(root);
  const extensions = setFields(data.extensions);
  const isMarinara = root.type === "marinara_character" || extensions.backstory || extensions.appearance;
  const dialect = chosen ?? (isMarinara ? "marinara" : "sillytavern");
  const problems: ImportProblem[] = [];
  const { name } = required(
    z.object({ name: lenient.andThen(lenient.name, z.string("expected the character's name")) }),
    data,
    path.slice(0, -1),
  );
  const read = <T>(field: string, schema: z.ZodMiniType<T>): T | undefined => {
    const value = field.split(".").reduce<unknown>((parent, key) => setFields(parent)[key], data);
    const result = check(schema, value);
    if ("value" in result) return result.value;
    problems.push(problemAt(path + field, `${result.problem}. It was left out.`));
    return undefined;
  };
  const text = (field: string): string | undefined => read(field, lenient.text)?.replace(/\r\n?/g, "\n");
  const alternatives = read("alternate_greetings", lenient.list(lenient.text)) ?? [];
  const greetings = [text("first_mes"), ...alternatives].flatMap((one) =>
    one?.trim() ? one.replace(/\r\n?/g, "\n") : [],
  );
  const nickname = read("nickname", lenient.name);
  const note = text("extensions.depth_prompt.prompt");
  const character = {
    name: nickname ?? name,
    fullName: nickname && name,
    description: text("description"),
    personality: text("personality"),
    scenario: text("scenario"),
    example: text("mes_example"),
    backstory: text("extensions.backstory"),
    appearance: text("extensions.appearance"),
    systemPrompt: text("system_prompt"),
    postHistoryInstructions: text("post_history_instructions"),
    creatorNotes: text("creator_notes"),
    note,
    noteDepth: note ? read("extensions.depth_prompt.depth", lenient.count) : undefined,
    noteRole: note && read("extensions.depth_prompt.role", lenient.role),
    talkativeness: read("extensions.talkativeness", lenient.number()),
    tags: read("tags", lenient.words),
    greetings,
    dialect,
  };
  const book = bookOf(`${path}character_book`, data.character_book, dialect);
  if (extensions.world && book.entries.length === 0)
    problems.push(
      problemAt(
        `${path}extensions.world`,
        "the card names a lorebook that it does not hold. Read that with readLorebook().",
      ),
    );
  if (Array.isArray(extensions.regexScripts) && extensions.regexScripts.length > 0)
    problems.push(problemAt(`${path}extensions.regex_scripts`, "scripts that rewrite messages are not run."));
  return {
    character,
    book: { ...book, name: book.name || name },
    greetings,
    data,
    problems: [...problems, ...book.problems],
  };
}

function unpacked(file: ExportFile): ExportFile {
  const content = withinLimit(file, "card");
  const container = content instanceof Uint8Array && containerOf(content);
  if (!container) return content;
  return container === "png" ? cardInPng(content) : cardInCharx(content);
}

/** Where the card's fields are, as a path that ends in a dot. The innermost win over their outer copies. */
function fieldsOf(root: lenient.Fields): [path: string, fields: lenient.Fields] {
  if (root.type === "marinara_character") expectKind(root, "type", "marinara_character");
  if (!kindOf(root) && root.description === undefined) throw invalidFile("it is not a character card.");
  let [path, fields] = ["", root];
  for (let inner = root.data, level = 0; level < 2 && lenient.isFields(inner); inner = inner.data, level++)
    [path, fields] = [`${path}data.`, inner];
  return [path, path ? { name: root.name, ...fields } : fields];
}

/** A book that cannot be read does not cost the card. */
function bookOf(path: string, book: unknown, dialect: Dialect): ImportedLorebook {
  try {
    return readCharacterBook(path, book || {}, dialect, []);
  } catch (error) {
    const problems = [
      { field: path, message: `${(error as Error).message} The card's lorebook was left out.` },
    ];
    return readCharacterBook(path, {}, dialect, problems);
  }
}
