import type { Diagnostic } from "../../template/diagnostic";
import { type LintOptions, lint } from "../../template/lint";
import type { Dialect } from "../../template/syntax";
import type { ImportedPreset } from "../preset/preset";
import type { ImportedLorebook } from "./lorebook/book";
import type { ImportedCard } from "./read-card";
import type { Content } from "./read-content";

/** A diagnostic, whose line and column count within `field`. */
export interface ContentDiagnostic extends Diagnostic {
  /** Such as `description`, `section "Style"` or `entry 12`. */
  readonly field: string;
}

type Field = readonly [field: string, template: string | null | undefined];

const CARD_TEMPLATES = [
  "description",
  "personality",
  "backstory",
  "appearance",
  "scenario",
  "example",
  "systemPrompt",
  "postHistoryInstructions",
  "note",
] as const;

/** Lints every template and statement of a card, a preset or a lorebook, disabled ones too. */
export function lintContent(
  content: Content,
  options: Pick<LintOptions, "names" | "delimiters"> = {},
): ContentDiagnostic[] {
  const { dialect, fields, names } = partsOf(content);
  const assigned = fields.flatMap(([, text]) =>
    Array.from(text?.matchAll(/(?:set|add|addnum|inc|dec)var::([^:{}<>]+)/gi) ?? [], ([, name = ""]) =>
      name.trim(),
    ),
  );
  const known = new Set([...names, ...assigned, ...(options.names ?? [])].map((name) => name.toLowerCase()));
  return fields.flatMap(([field, text]) => {
    if (!text) return [];
    // Only the names that this text may use, or a large book would cost its size squared.
    const words = text.toLowerCase().match(/(?<=[{<]{2}\s*)[^{}<>:]+/g) ?? [];
    const used = words.map((word) => word.trim()).filter((word) => known.has(word));
    if (field === "systemPrompt" || field === "postHistoryInstructions") used.push("original");
    return lint(text, { ...options, dialect, names: used }).map((diagnostic) => ({ field, ...diagnostic }));
  });
}

function partsOf(content: Content): { dialect: Dialect; fields: Field[]; names: string[] } {
  if (content.kind === "lorebook")
    return { dialect: content.book.dialect, fields: ofBook(content.book), names: [] };
  if (content.kind === "card")
    return { dialect: content.card.character.dialect, fields: ofCard(content.card), names: [] };
  const { dialect, values, choiceBlocks } = content.preset;
  return {
    dialect,
    fields: ofPreset(content.preset),
    names: [...Object.keys(values), ...choiceBlocks.map(({ variableName }) => variableName)],
  };
}

function ofCard({ character, greetings, book }: ImportedCard): Field[] {
  return [
    ...CARD_TEMPLATES.map((name): Field => [name, character[name]]),
    ...greetings.map((text, at): Field => [`greeting ${at + 1}`, text]),
    ...ofBook(book),
  ];
}

function ofPreset({ sections, choiceBlocks, values, formats }: ImportedPreset): Field[] {
  return [
    ...Object.entries(values).map(([name, text]): Field => [`variable "${name}"`, text]),
    ...Object.entries(formats).map(([name, text]): Field => [`format "${name}"`, text]),
    ...choiceBlocks.flatMap(({ variableName, options }) =>
      options.map(({ value }, at): Field => [`option ${at + 1} of "${variableName}"`, value]),
    ),
    ...sections.map(({ name, id, content }, at): Field => [`section "${name || (id ?? at + 1)}"`, content]),
  ];
}

function ofBook({ entries }: ImportedLorebook): Field[] {
  return entries.flatMap(({ id, content, decisionMode, decisionStatement }, at): Field[] => {
    const asked = `{{#if decision:"${decisionStatement.replaceAll('"', "'")}"}}{{else}}{{/if}}`;
    return [
      [`entry ${id ?? at}`, content],
      [`statement of entry ${id ?? at}`, decisionMode === "off" ? "" : asked],
    ];
  });
}
