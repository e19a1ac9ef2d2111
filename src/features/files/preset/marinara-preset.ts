import * as z from "zod/mini";
import * as lenient from "../../../validation/lenient";
import type { ImportedPreset, PresetSection } from "../../preset/preset";
import { expectKind, type ImportProblem, readEach, required } from "../export-file";

const valueSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.tidied(
    (value) => (typeof value === "boolean" ? String(value) : value),
    z._default(lenient.text, ""),
  ),
);

const orEmpty = <T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T> =>
  lenient.tidied((given) => (lenient.isBlank(given) ? {} : (lenient.fromJsonText(given) ?? {})), schema);

const headSchema = /* @__PURE__ */ z.lazy(() =>
  z.object({
    name: lenient.text,
    sectionOrder: lenient.words,
    wrapFormat: lenient.andThen(lenient.lowerCase, z._default(z.enum(["xml", "markdown", "none"]), "xml")),
    defaultChoices: orEmpty(z.record(z.string(), z.union([z.array(valueSchema), z.null(), valueSchema]))),
    variableValues: orEmpty(z.record(z.string(), valueSchema)),
  }),
);

const sectionSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.object({
    id: lenient.text,
    name: z._default(lenient.text, ""),
    role: lenient.role,
    content: z._default(lenient.text, ""),
    enabled: lenient.flag,
    groupId: lenient.id,
    injectionPosition: lenient.lowerCase,
    injectionDepth: z._default(lenient.count, 0),
    forbidOverrides: z._default(lenient.flag, false),
    skipWrap: lenient.flag,
    isMarker: lenient.flag,
    markerConfig: orEmpty(
      lenient.object({
        type: lenient.name,
        characterFields: z.nullish(lenient.words),
        chatHistoryOptions: orEmpty(lenient.object({ maxMessages: lenient.count })),
      }),
    ),
  }),
);

const choiceSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.object({
    variableName: lenient.andThen(lenient.name, z.string("expected a name")),
    options: lenient.list(
      lenient.tidied(
        (given) => (lenient.isFields(given) ? given : { value: given }),
        z.looseObject({ value: valueSchema }),
      ),
    ),
    multiSelect: lenient.flag,
    randomPick: lenient.flag,
    separator: lenient.text,
  }),
);

export function readMarinaraPreset(root: lenient.Fields, problems: ImportProblem[]): ImportedPreset {
  expectKind(root, "type", "marinara_preset");
  const { data } = required(z.object({ data: lenient.object({}) }), root);
  const preset = required(lenient.object({}), data.preset ?? {}, "data.preset");
  const head = required(headSchema, preset, "data.preset");
  const groupSchema = lenient.object({
    id: z._default(lenient.text, ""),
    name: z._default(lenient.text, ""),
    enabled: lenient.flag,
  });
  const groups = new Map(
    readEach("data.groups", data.groups ?? [], groupSchema, problems).map((group) => [group.id, group]),
  );
  const places = new Map<unknown, number>(head.sectionOrder.map((id, place) => [id, place]));
  const hasOrder = !lenient.isBlank(preset.sectionOrder);
  const sections = readEach("data.sections", data.sections, sectionSchema, problems).map(
    (section): PresetSection => {
      const { id, groupId, markerConfig } = section;
      const group = groupId ? groups.get(`${groupId}`) : undefined;
      return {
        ...section,
        id,
        enabled: section.enabled !== false && group?.enabled !== false && (!hasOrder || places.has(id)),
        group: group && { id: group.id, name: group.name },
        marker: section.isMarker ? markerConfig.type : undefined,
        depth: section.injectionPosition === "depth" ? section.injectionDepth : undefined,
        characterFields: markerConfig.characterFields?.length ? markerConfig.characterFields : undefined,
        maxMessages: markerConfig.chatHistoryOptions.maxMessages,
      };
    },
  );
  const placeOf = ({ id }: PresetSection): number => places.get(id) ?? places.size;
  return {
    name: head.name,
    dialect: "marinara",
    sections: sections.sort((a, b) => placeOf(a) - placeOf(b)),
    choiceBlocks: readEach("data.choiceBlocks", data.choiceBlocks ?? [], choiceSchema, problems),
    defaultPicks: Object.fromEntries(
      Object.entries(head.defaultChoices).flatMap(([name, pick]) => (pick === null ? [] : [[name, pick]])),
    ),
    values: head.variableValues,
    wrapFormat: head.wrapFormat,
    formats: {},
    preset,
    problems,
  };
}
