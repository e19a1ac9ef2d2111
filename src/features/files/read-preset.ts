import { kindOf } from "../../validation/file-kind";
import { isFields } from "../../validation/is-object";
import { type ExportFile, invalidFile } from "../../validation/open-file";
import type { ImportedPreset } from "../preset/preset";
import { openExport } from "./export-file";
import { readMarinaraPreset } from "./preset/marinara-preset";
import { readSillyTavernPreset } from "./preset/sillytavern-preset";

/**
 * Reads a Marinara Engine preset, or a chat completion preset of SillyTavern. A bad file throws; a bad section or
 * block is listed in `problems`.
 */
export function readPreset(file: ExportFile): ImportedPreset {
  const root = openExport(file, "preset");
  if (root.type === "marinara_preset") return readMarinaraPreset(root, []);
  if (!kindOf(root))
    throw invalidFile(
      `it has no "prompts". Of SillyTavern's presets, only those for chat completion are read.`,
    );
  return readSillyTavernPreset(root.prompts === undefined && isFields(root.data) ? root.data : root, []);
}
