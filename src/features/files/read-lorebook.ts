import * as z from "zod/mini";
import * as lenient from "../../validation/lenient";
import { entryShape, type LoreRule, toRule } from "../lorebook/entry";
import type { ExportFile, ImportProblem } from "./export-file";
import { expectKind, openExport, readEach, required } from "./export-file";
import { switchedOff } from "./switched-off";

/** An entry with its defaults filled in. The fields that yeanay does not read, such as placement, are kept. */
export type ImportedEntry = LoreRule & lenient.Fields;

/** A lorebook that `scanLorebook()` takes as it is. */
export interface ImportedLorebook {
  readonly name?: string;
  readonly entries: ImportedEntry[];
  readonly scanDepth?: number;
  readonly recursiveScanning?: boolean;
  readonly maxRecursionDepth?: number;
  readonly problems: ImportProblem[];
}

const entrySchema = /* @__PURE__ */ z.lazy(() =>
  lenient.mapped(lenient.object({ ...entryShape, folderId: lenient.id }), toRule),
);

const settingsSchema = /* @__PURE__ */ z.lazy(() =>
  z.pipe(
    lenient.mapped(lenient.object({}), (book): unknown => ({
      ...book,
      scanDepth: book.scanDepth ?? book.scan_depth,
      recursiveScanning: book.recursiveScanning ?? book.recursive_scanning,
    })),
    z.object({
      name: lenient.text,
      scanDepth: lenient.count,
      recursiveScanning: lenient.flag,
      maxRecursionDepth: lenient.mapped(lenient.count, (depth) => depth && Math.min(depth, 100)),
    }),
  ),
);

const sillyTavernEntrySchema = /* @__PURE__ */ z.lazy(() =>
  z.pipe(
    lenient.mapped(
      lenient.object({
        uid: lenient.text,
        key: z.nullish(lenient.words),
        keysecondary: z.nullish(lenient.words),
        disable: lenient.flag,
        useProbability: lenient.flag,
      }),
      ({ uid, key, keysecondary, disable, ...entry }): unknown => ({
        ...entry,
        id: uid ?? entry.id,
        keys: key ?? entry.keys,
        secondaryKeys: keysecondary ?? entry.secondaryKeys ?? entry.secondary_keys,
        enabled: disable === undefined ? entry.enabled : !disable,
        order: entry.order ?? entry.insertion_order,
        probability: entry.useProbability === false ? 100 : entry.probability,
      }),
    ),
    entrySchema,
  ),
);

/** Reads a Marinara Engine or SillyTavern lorebook. A bad file throws; a bad entry is listed in `problems`. */
export function readLorebook(file: ExportFile): ImportedLorebook {
  const root = openExport(file);
  const problems: ImportProblem[] = [];
  if (root.entries !== undefined && root.type !== "marinara_lorebook") {
    // In SillyTavern, a depth of 0 scans no message at all.
    const entries = readEach("entries", root.entries, sillyTavernEntrySchema, problems).map((entry) =>
      entry.scanDepth === 0 && !entry.constant ? { ...entry, delayUntilRecursion: 1 } : entry,
    );
    return { ...required(settingsSchema, root), entries, problems };
  }
  expectKind(root, "type", "marinara_lorebook");
  const { data } = required(z.object({ data: lenient.object({}) }), root);
  const settings = required(settingsSchema, data.lorebook ?? {}, "data.lorebook");
  const off = switchedOff("data.folders", data.folders, "parentFolderId", problems);
  const entries = readEach("data.entries", data.entries, entrySchema, problems).map((entry) =>
    off.has(entry.folderId?.toString()) ? { ...entry, enabled: false } : entry,
  );
  return { ...settings, entries, problems };
}
