import {
  FieldError,
  type Fields,
  isFields,
  readFields,
  readFlag,
  readList,
  readText,
  readWords,
} from "../fields";
import {
  type ExportFile,
  expectKind,
  type ImportProblem,
  itemsAt,
  readEach,
  readExport,
} from "./export-file";
import { switchedOff } from "./switched-off";

/** A section of a prompt. Its other fields, such as `role`, are kept. */
export interface PresetSection extends Fields {
  readonly content: string;
  /** False also inside a disabled group. */
  readonly enabled: boolean;
}

/** A variable that the user picks a value for. Its other fields are kept. */
export interface PresetChoice extends Fields {
  readonly variableName: string;
  readonly options: (Fields & { readonly value: string })[];
}

export interface ImportedPreset {
  readonly name?: string;
  /** In the preset's order. */
  readonly sections: PresetSection[];
  readonly choiceBlocks: PresetChoice[];
  /** The export's own `preset` object, as it is. */
  readonly preset: Fields;
  readonly problems: ImportProblem[];
}

/** Reads a Marinara Engine preset. A bad file throws; a bad section or block is listed in `problems`. */
export function readPreset(file: ExportFile): ImportedPreset {
  return readExport(file, (root) => {
    expectKind(root, "type", "marinara_preset");
    const problems: ImportProblem[] = [];
    const data = readFields(root.data, "data");
    const preset = readFields(data.preset ?? {}, "data.preset");
    const off = switchedOff("data.groups", data.groups, "parentGroupId", problems);
    const sections = readEach(itemsAt("data.sections", data.sections), problems, (section) => ({
      ...section,
      content: readText(section.content, "content") ?? "",
      enabled:
        readFlag(section.enabled, "enabled") !== false && !off.has(readText(section.groupId, "groupId")),
    }));
    return {
      name: readText(preset.name, "data.preset.name"),
      sections: inOrder(sections, readWords(preset.sectionOrder, "data.preset.sectionOrder")),
      choiceBlocks: readEach(itemsAt("data.choiceBlocks", data.choiceBlocks ?? []), problems, readChoice),
      preset,
      problems,
    };
  });
}

function inOrder(sections: PresetSection[], ids: readonly string[]): PresetSection[] {
  const places = new Map(ids.map((id, place) => [id, place]));
  const placeOf = ({ id }: PresetSection): number =>
    places.get(typeof id === "object" ? "" : String(id)) ?? ids.length;
  return sections.sort((a, b) => placeOf(a) - placeOf(b));
}

function readChoice(block: Fields): PresetChoice {
  const variableName = readText(block.variableName, "variableName")?.trim();
  if (!variableName) throw new FieldError("variableName", "expected a name");
  const options = readList(block.options, "options").map((given, index) => {
    const option = isFields(given) ? given : { value: given };
    const value = typeof option.value === "boolean" ? String(option.value) : option.value;
    return { ...option, value: readText(value, `options[${index}].value`) ?? "" };
  });
  return { ...block, variableName, options };
}
