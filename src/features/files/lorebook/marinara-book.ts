import * as z from "zod/mini";
import * as lenient from "../../../validation/lenient";
import type { Placement } from "../../lorebook/entry";
import { expectKind, type ImportProblem, problemAt, required } from "../export-file";
import { type ImportedLorebook, readBook, setFields, type Translate } from "./book";
import { switchedOff } from "./switched-off";

const PLACEMENTS = new Map<unknown, Placement>([
  [1, "after"],
  [2, "depth"],
  [7, "outlet"],
]);
const SOURCE =
  /^(?:character_?)?(name|description|personality|scenario|backstory|appearance|tags)$|^(persona)(?:_?description)?$/i;
const UNHONOURED = ["activationConditions", "schedule", "embedding"];
const SCOPES = ["characterId", "characterIds", "personaId", "personaIds", "chatId"];

const isSet = (value: unknown): boolean =>
  !lenient.isBlank(lenient.fromJsonText(value)) &&
  !/^(?:\[\]|\{\}|false)$/.test(JSON.stringify(lenient.fromJsonText(value)));

const fromMarinara: Translate = (entry, note) => {
  for (const field of UNHONOURED)
    if (isSet(entry[field])) note(field, "yeanay does not apply this, and goes by the keys alone.");
  const sources = lenient.words.safeParse(entry.additionalMatchingSources).data?.flatMap((source) => {
    const [, field, persona] = SOURCE.exec(source) ?? [];
    if (!field && !persona) note("additionalMatchingSources", `${source.slice(0, 50)} is not searched.`);
    return (field ?? persona)?.toLowerCase() ?? [];
  });
  return {
    ...entry,
    placement: PLACEMENTS.get(lenient.count.safeParse(entry.position).data),
    ...(sources && { additionalMatchingSources: sources }),
  };
};

export function readMarinaraBook(root: lenient.Fields, problems: ImportProblem[]): ImportedLorebook {
  expectKind(root, "type", "marinara_lorebook");
  const { data } = required(z.object({ data: lenient.object({}) }), root);
  const off = switchedOff("data.folders", data.folders, problems);
  const book = readBook(
    {
      dialect: "marinara",
      settings: ["data.lorebook", data.lorebook],
      entries: ["data.entries", data.entries],
      translate: fromMarinara,
    },
    problems,
  );
  const settings = setFields(data.lorebook);
  for (const field of SCOPES.filter((name) => isSet(settings[name])))
    problems.push(problemAt(`data.lorebook.${field}`, "the book applies to every turn that you scan it in."));
  const entries = book.entries.map((entry) =>
    off.has(entry.folderId?.toString()) ? { ...entry, enabled: false } : entry,
  );
  return { ...book, entries };
}
