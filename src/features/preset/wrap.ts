import type { ImportedPreset } from "./preset";

/** Puts a text under its name, as Marinara does. `level` is 1 for a group, 2 for a section, 3 for a part of one. */
export function wrap(
  text: string,
  name: string,
  format: ImportedPreset["wrapFormat"],
  level: number,
): string {
  if (!text || format === "none" || !name.trim()) return text;
  if (format === "markdown") return `${"#".repeat(level)} ${name.replace(/\s+/g, " ").trim()}\n${text}`;
  const tag = name
    .trim()
    .toLowerCase()
    .replace(/[^a-z0-9_\s-]/g, "")
    .trim()
    .replace(/[\s_-]+/g, "_");
  // A name in another script leaves no letters for a tag.
  return tag ? `<${tag}>\n${text.replace(/^(?=.*\S)/gm, "    ")}\n</${tag}>` : text;
}
