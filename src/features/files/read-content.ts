import { containerOf, FILE_KINDS, kindOf } from "../../validation/file-kind";
import { type ExportFile, invalidFile, openFile, withinLimit } from "../../validation/open-file";
import type { ImportedPreset } from "../preset/preset";
import type { ImportedLorebook } from "./lorebook/book";
import { type ImportedCard, readCard } from "./read-card";
import { readLorebook } from "./read-lorebook";
import { readPreset } from "./read-preset";

/** What an author made, with the result of its own reader. */
export type Content =
  | { readonly kind: "card"; readonly card: ImportedCard }
  | { readonly kind: "preset"; readonly preset: ImportedPreset }
  | { readonly kind: "lorebook"; readonly book: ImportedLorebook };

/** Reads a card, a preset or a lorebook, whichever the file is. Any other file throws. */
export function readContent(file: ExportFile): Content {
  const content = withinLimit(file, "card");
  if (content instanceof Uint8Array && containerOf(content)) return { kind: "card", card: readCard(content) };
  const [{ value }] = openFile(content);
  const kind = kindOf(value);
  if (kind === "card") return { kind, card: readCard(value as object) };
  if (kind === "preset") return { kind, preset: readPreset(value as object) };
  if (kind === "lorebook") return { kind, book: readLorebook(value as object) };
  const other = kind ? ` It is ${FILE_KINDS[kind][0]}, which ${FILE_KINDS[kind][1]} reads.` : "";
  throw invalidFile(`it is not a card, a preset or a lorebook.${other}`);
}
