import * as z from "zod/mini";
import * as lenient from "../../validation/lenient";
import type { ExportFile, ImportProblem } from "./export-file";
import { expectKind, openExport, readEach, required } from "./export-file";
import { switchedOff } from "./switched-off";

/** A section of a prompt. Its other fields, such as `role`, are kept. */
export interface PresetSection extends lenient.Fields {
  readonly content: string;
  /** False also inside a disabled group. */
  readonly enabled: boolean;
}

/** A variable that the user picks a value for. Its other fields are kept. */
export interface PresetChoice extends lenient.Fields {
  readonly variableName: string;
  readonly options: (lenient.Fields & { readonly value: string })[];
}

export interface ImportedPreset {
  readonly name?: string;
  /** In the preset's order. */
  readonly sections: PresetSection[];
  readonly choiceBlocks: PresetChoice[];
  /** The export's own `preset` object, as it is. */
  readonly preset: lenient.Fields;
  readonly problems: ImportProblem[];
}

const orEmpty = lenient.mapped(lenient.text, (text) => text ?? "");
const sectionSchema = lenient.object({ content: orEmpty, enabled: lenient.flag, groupId: lenient.id });
const optionSchema = lenient.tidied(
  (given) => (lenient.isFields(given) ? given : { value: given }),
  z.looseObject({
    value: lenient.tidied((value) => (typeof value === "boolean" ? String(value) : value), orEmpty),
  }),
);
const choiceSchema = lenient.object({
  variableName: lenient.andThen(lenient.name, z.string("expected a name")),
  options: lenient.list(optionSchema),
});

function inData<T>(
  preset: z.ZodMiniType<T>,
): z.ZodMiniType<{ data: { preset?: T | null } & lenient.Fields }> {
  return z.object({ data: lenient.object({ preset: z.nullish(preset) }) });
}

/** Reads a Marinara Engine preset. A bad file throws; a bad section or block is listed in `problems`. */
export function readPreset(file: ExportFile): ImportedPreset {
  const root = openExport(file);
  expectKind(root, "type", "marinara_preset");
  const problems: ImportProblem[] = [];
  const { data } = required(
    inData(lenient.object({ name: lenient.text, sectionOrder: lenient.words })),
    root,
  );
  const off = switchedOff("data.groups", data.groups, "parentGroupId", problems);
  const sections = readEach("data.sections", data.sections, sectionSchema, problems).map((section) => ({
    ...section,
    enabled: section.enabled !== false && !off.has(section.groupId?.toString()),
  }));
  return {
    name: data.preset?.name,
    sections: inOrder(sections, data.preset?.sectionOrder ?? []),
    choiceBlocks: readEach("data.choiceBlocks", data.choiceBlocks ?? [], choiceSchema, problems),
    preset: required(inData(lenient.object({})), root).data.preset ?? {},
    problems,
  };
}

function inOrder(sections: PresetSection[], ids: readonly string[]): PresetSection[] {
  const places = new Map(ids.map((id, place) => [id, place]));
  const placeOf = ({ id }: PresetSection): number =>
    places.get(typeof id === "object" ? "" : String(id)) ?? ids.length;
  return sections.sort((a, b) => placeOf(a) - placeOf(b));
}
