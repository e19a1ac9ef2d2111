// The lorebook of the character card specification, inside a card or alone.
import type { Dialect } from "../../../template/syntax";
import * as lenient from "../../../validation/lenient";
import { type ImportProblem, problemAt, required } from "../export-file";
import { type ImportedLorebook, readBook, setFields, type Translate } from "./book";
import { fromWorldInfo } from "./world-info";

const fromCardEntry: Translate = (entry, note) => {
  const extensions = setFields(entry.extensions);
  const keys = lenient.words.safeParse(entry.keys).data ?? [];
  const isPattern = (key: string): boolean => !key.startsWith("/") && /[\\|*+?[\]^$]/.test(key);
  // It always fills `extensions`, writes `use_regex: true` on plain keys, and reads no outer `case_sensitive`.
  const isBySillyTavern = extensions.position !== undefined;
  if (lenient.isTrue(entry.use_regex) && !isBySillyTavern && keys.some(isPattern))
    note("use_regex", "a key is a regular expression only between slashes, as in /dragons?/i.");
  return fromWorldInfo(
    { ...entry, ...(isBySillyTavern && { case_sensitive: undefined }), ...extensions, use_regex: undefined },
    note,
  );
};

export function readCharacterBook(
  path: string,
  value: unknown,
  dialect: Dialect,
  problems: ImportProblem[],
): ImportedLorebook {
  const given = required(lenient.object({}), value, path);
  const entries = [path ? `${path}.entries` : "entries", given.entries ?? []] as const;
  const book = readBook({ dialect, settings: [path, given], entries, translate: fromCardEntry }, problems);
  if (book.tokenBudget && new Set(book.entries.map(({ priority }) => priority)).size > 1)
    problems.push(
      problemAt(entries[0], "`priority` has no effect. The budget keeps entries by `insertion_order`."),
    );
  const ids = new Set(book.entries.map(({ id }) => id));
  const withIds = book.entries.map((entry, at) =>
    (entry.id ?? ids.has(`${at}`)) ? entry : { ...entry, id: `${at}` },
  );
  return { ...book, entries: withIds };
}
