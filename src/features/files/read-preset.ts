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
const sectionSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.object({ content: orEmpty, enabled: lenient.flag, groupId: lenient.id }),
);
const optionSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.tidied(
    (given) => (lenient.isFields(given) ? given : { value: given }),
    z.looseObject({
      value: lenient.tidied((value) => (typeof value === "boolean" ? String(value) : value), orEmpty),
    }),
  ),
);
const choiceSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.object({
    variableName: lenient.andThen(lenient.name, z.string("expected a name")),
    options: lenient.list(optionSchema),
  }),
);

/** Reads a Marinara Engine preset. A bad file throws; a bad section or block is listed in `problems`. */
export function readPreset(file: ExportFile): ImportedPreset {
  const root = openExport(file);
  expectKind(root, "type", "marinara_preset");
  const problems: ImportProblem[] = [];
  const { data } = required(z.object({ data: lenient.object({}) }), root);
  const preset = required(lenient.object({}), data.preset ?? {}, "data.preset");
  const head = required(z.object({ name: lenient.text, sectionOrder: lenient.words }), preset, "data.preset");
  const off = switchedOff("data.groups", data.groups, "parentGroupId", problems);
  const sections = readEach("data.sections", data.sections, sectionSchema, problems).map((section) => ({
    ...section,
    enabled: section.enabled !== false && !off.has(section.groupId?.toString()),
  }));
  const choiceBlocks = readEach("data.choiceBlocks", data.choiceBlocks ?? [], choiceSchema, problems);
  return { name: head.name, sections: inOrder(sections, head.sectionOrder), choiceBlocks, preset, problems };
}

function inOrder(sections: PresetSection[], ids: readonly string[]): PresetSection[] {
  const places = new Map(ids.map((id, place) => [id, place]));
  const placeOf = ({ id }: PresetSection): number =>
    places.get(typeof id === "object" ? "" : String(id)) ?? ids.length;
  return sections.sort((a, b) => placeOf(a) - placeOf(b));
}
