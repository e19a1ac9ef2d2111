import * as z from "zod/mini";
import type { Dialect } from "../../../template/syntax";
import * as lenient from "../../../validation/lenient";
import {
  entryShape,
  type LoreRule,
  MAX_STATEMENT_LENGTH,
  type Placement,
  toRule,
} from "../../lorebook/entry";
import { head } from "../../text";
import { type ImportProblem, problemAt, readEach, required } from "../export-file";

/** An entry with its defaults filled in. The fields that yeanay does not read are kept. */
export type ImportedEntry = LoreRule & {
  readonly placement: Placement;
  readonly depth: number;
  readonly role: "system" | "user" | "assistant";
  readonly outletName: string | undefined;
} & lenient.Fields;

/** A lorebook that `scanLorebook()` takes as it is. */
export interface ImportedLorebook {
  readonly id?: string;
  readonly name?: string;
  /** The application whose rules it follows. */
  readonly dialect: Dialect;
  readonly entries: ImportedEntry[];
  readonly enabled?: boolean;
  readonly scanDepth?: number;
  readonly recursiveScanning?: boolean;
  readonly maxRecursionDepth?: number;
  readonly tokenBudget?: number;
  readonly entryLimit?: number;
  readonly problems: ImportProblem[];
}

/** Tells of a field, of the item in hand, that affects activation at home and not here. */
export type Note = (field: string, text: string) => void;

/** How one format's entries are put into our own fields. */
export type Translate = (entry: lenient.Fields, note: Note) => lenient.Fields;

const MAX_ROUNDS = 100;

/** What each application assumes where a book or an entry is silent. */
const DEFAULTS: Record<Dialect, { book: lenient.Fields; entry: lenient.Fields }> = {
  marinara: { book: { scanDepth: 2, tokenBudget: 2048, entryLimit: 100 }, entry: { preventRecursion: true } },
  sillytavern: {
    book: { scanDepth: 2, recursiveScanning: true, maxRecursionDepth: MAX_ROUNDS },
    entry: { matchWholeWords: true },
  },
};

const settingsSchema = /* @__PURE__ */ z.lazy(() =>
  z.object({
    id: lenient.text,
    name: lenient.text,
    enabled: lenient.flag,
    scanDepth: lenient.count,
    recursiveScanning: lenient.flag,
    maxRecursionDepth: lenient.mapped(lenient.count, (depth) => depth && Math.min(depth, MAX_ROUNDS)),
    tokenBudget: lenient.count,
    entryLimit: lenient.count,
  }),
);

const entrySchema = /* @__PURE__ */ z.lazy(() =>
  lenient.mapped(
    lenient.object({
      ...entryShape,
      folderId: lenient.id,
      placement: z._default(z.optional(z.custom<Placement>()), "before"),
      depth: z._default(lenient.count, 4),
      role: lenient.role,
      outletName: lenient.name,
    }),
    toRule,
  ),
);

/** The fields that are set, with `snake_case` names also as `camelCase`. */
export function setFields(value: unknown): Record<string, unknown> {
  const fields = lenient.fromJsonText(value);
  const set = Object.entries(lenient.isFields(fields) ? fields : {}).filter(
    ([, one]) => !lenient.isBlank(one),
  );
  const renamed = set.flatMap(([name, one]) =>
    name.includes("_") ? [[name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase()), one]] : [],
  );
  return Object.fromEntries([...renamed, ...set]);
}

export interface BookParts {
  readonly dialect: Dialect;
  readonly settings: readonly [path: string, value: unknown];
  readonly entries: readonly [path: string, value: unknown];
  readonly translate: Translate;
}

/** Sites that export for SillyTavern fill in a depth and a small budget, which it never reads. */
function isInSillyTavernsFields(dialect: Dialect, entries: unknown): boolean {
  return (
    dialect === "sillytavern" &&
    Object.values(entries ?? []).some(
      (entry) => entry?.key || Object.keys(entry?.extensions ?? {}).length > 0,
    )
  );
}

function needsBacktracking(fields: lenient.Fields): boolean {
  const keys = [fields.keys, fields.secondaryKeys].flatMap(
    (list) => lenient.words.safeParse(list).data ?? [],
  );
  return keys.some(
    (key) => (key[0] === "/" || lenient.isTrue(fields.useRegex)) && /(?<!\\)(?:\(\?[=!]|\\[1-9k])/.test(key),
  );
}

export function readBook(
  { dialect, settings, entries, translate }: BookParts,
  problems: ImportProblem[],
): ImportedLorebook {
  const defaults = DEFAULTS[dialect];
  const given = required(lenient.object({}), settings[1] ?? {}, settings[0]);
  const own = isInSillyTavernsFields(dialect, entries[1])
    ? { id: given.id, name: given.name, enabled: given.enabled }
    : given;
  const book = required(settingsSchema, { ...defaults.book, ...setFields(own) }, settings[0]);
  const notes: [string, string][] = [];
  const toOwnFields = (item: unknown): unknown => {
    notes.length = 0;
    const entry = lenient.fromJsonText(item);
    if (!lenient.isFields(entry)) return entry;
    const fields = translate(entry, (...note) => notes.push(note));
    const statement = typeof fields.decisionStatement === "string" ? fields.decisionStatement.trim() : "";
    if (head(statement, MAX_STATEMENT_LENGTH) !== statement)
      notes.push(["decisionStatement", `only its first ${MAX_STATEMENT_LENGTH} characters are asked.`]);
    if (lenient.count.safeParse(fields.decisionPictures).data)
      notes.push(["decisionPictures", "pictures are not sent to a model yet, so only the text is judged."]);
    if (needsBacktracking(fields))
      notes.push([
        "keys",
        "a pattern with a lookahead or a backreference is not run, and never admits the entry.",
      ]);
    const filled = Object.entries(defaults.entry).filter(([name]) => lenient.isBlank(fields[name]));
    return { ...fields, ...Object.fromEntries(filled) };
  };
  const read = readEach(...entries, lenient.tidied(toOwnFields, entrySchema), problems, (_, path) => {
    for (const [field, text] of notes) problems.push(problemAt(`${path}.${field}`, text));
  });
  return { ...book, dialect, entries: read as ImportedEntry[], problems };
}
