import { type Fields, readCount, readFields, readFlag, readText, readWords, within } from "../fields";
import { type LoreRule, toRule } from "../lorebook/entry";
import {
  type ExportFile,
  expectKind,
  type ImportProblem,
  itemsAt,
  readEach,
  readExport,
} from "./export-file";
import { switchedOff } from "./switched-off";

/** An entry with its defaults filled in. The fields that yeanay does not read, such as placement, are kept. */
export type ImportedEntry = LoreRule & Fields;

/** A lorebook that `scanLorebook()` takes as it is. */
export interface ImportedLorebook {
  readonly name?: string;
  readonly entries: ImportedEntry[];
  readonly scanDepth?: number;
  readonly recursiveScanning?: boolean;
  readonly maxRecursionDepth?: number;
  readonly problems: ImportProblem[];
}

/** Reads a Marinara Engine or SillyTavern lorebook. A bad file throws; a bad entry is listed in `problems`. */
export function readLorebook(file: ExportFile): ImportedLorebook {
  return readExport(file, (root) => {
    const problems: ImportProblem[] = [];
    if (root.entries !== undefined && root.type !== "marinara_lorebook") {
      const entries = readEach(itemsAt("entries", root.entries), problems, fromSillyTavern);
      return { ...readSettings(root), entries, problems };
    }
    expectKind(root, "type", "marinara_lorebook");
    const data = readFields(root.data, "data");
    const settings = within("data.lorebook", () => readSettings(readFields(data.lorebook ?? {}, "")));
    const off = switchedOff("data.folders", data.folders, "parentFolderId", problems);
    const entries = readEach(itemsAt("data.entries", data.entries), problems, (entry) => {
      const rule = toRule(entry);
      return { ...entry, ...rule, enabled: rule.enabled && !off.has(readText(entry.folderId, "folderId")) };
    });
    return { ...settings, entries, problems };
  });
}

function readSettings(book: Fields): Omit<ImportedLorebook, "entries" | "problems"> {
  const depth = readCount(book.maxRecursionDepth, "maxRecursionDepth");
  return {
    name: readText(book.name, "name"),
    scanDepth: readCount(book.scanDepth ?? book.scan_depth, "scanDepth"),
    recursiveScanning: readFlag(book.recursiveScanning ?? book.recursive_scanning, "recursiveScanning"),
    maxRecursionDepth: depth && Math.min(depth, 100),
  };
}

function fromSillyTavern({ key, keysecondary, disable, uid, ...entry }: Fields): ImportedEntry {
  const disabled = readFlag(disable, "disable");
  const rule = toRule({
    ...entry,
    id: readText(uid, "uid") ?? entry.id,
    keys: readWords(key ?? entry.keys, "key"),
    secondaryKeys: readWords(keysecondary ?? entry.secondaryKeys ?? entry.secondary_keys, "keysecondary"),
    enabled: disabled === undefined ? entry.enabled : !disabled,
    order: entry.order ?? entry.insertion_order,
    probability: readFlag(entry.useProbability, "useProbability") === false ? 100 : entry.probability,
  });
  // There, a depth of 0 scans no message at all.
  const onlyRecursion = rule.scanDepth === 0 && !rule.constant;
  return { ...entry, ...rule, ...(onlyRecursion && { delayUntilRecursion: true }) };
}
