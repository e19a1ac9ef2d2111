import { type ExportFile, invalidFile } from "../../validation/open-file";
import { type ImportProblem, openExport } from "./export-file";
import { type ImportedLorebook, readBook } from "./lorebook/book";
import { readCharacterBook } from "./lorebook/character-book";
import { readMarinaraBook } from "./lorebook/marinara-book";
import { fromWorldInfo } from "./lorebook/world-info";

/**
 * Reads a lorebook of Marinara Engine, of SillyTavern or of the card specification. A bad file throws. A bad entry,
 * and a rule that has no effect here, are listed in `problems`.
 */
export function readLorebook(file: ExportFile): ImportedLorebook {
  const root = openExport(file, "lorebook");
  const problems: ImportProblem[] = [];
  if (root.type === "marinara_lorebook") return readMarinaraBook(root, problems);
  if (root.spec === "lorebook_v3") return readCharacterBook("data", root.data, "sillytavern", problems);
  const other = root.lorebookVersion === undefined ? root.kind === "memory" && "Agnai" : "NovelAI";
  if (other)
    throw invalidFile(`it is a lorebook of ${other}. Import it into SillyTavern, and export it from there.`);
  if (root.entries === undefined) throw invalidFile('it has no "entries", so it is not a lorebook.');
  if (Object.values(root.entries ?? []).some((entry) => entry?.extensions && entry.keys && !entry.key))
    return readCharacterBook("", root, "sillytavern", problems);
  return readBook(
    {
      dialect: "sillytavern",
      settings: ["", root],
      entries: ["entries", root.entries],
      translate: fromWorldInfo,
    },
    problems,
  );
}
