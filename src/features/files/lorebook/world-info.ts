// SillyTavern's own lorebooks, whose fields are also those of a card's `extensions`.
import * as lenient from "../../../validation/lenient";
import type { Placement } from "../../lorebook/entry";
import { type Note, setFields, type Translate } from "./book";

/** By SillyTavern's number. */
const PLACEMENTS: readonly Placement[] = [
  "before",
  "after",
  "beforeNote",
  "afterNote",
  "depth",
  "beforeExamples",
  "afterExamples",
  "outlet",
];

const SOURCES = {
  matchPersonaDescription: "persona",
  matchCharacterDescription: "description",
  matchCharacterPersonality: "personality",
  matchCharacterDepthPrompt: "note",
  matchScenario: "scenario",
  matchCreatorNotes: "creatorNotes",
};

export const fromWorldInfo: Translate = (entry, note) => {
  const set = setFields(entry);
  if (lenient.isTrue(set.vectorized))
    note(
      "vectorized",
      "yeanay has no vector search. Its keys work; pass your own search's hits as `matches`.",
    );
  const sources = Object.entries(SOURCES).filter(([name]) => lenient.isTrue(set[name]));
  return {
    ...entry,
    ...set,
    id: set.uid ?? set.id,
    keys: set.key ?? set.keys,
    secondaryKeys: set.keysecondary ?? set.secondaryKeys,
    enabled: set.disable === undefined ? set.enabled : !lenient.isTrue(set.disable),
    order: set.order ?? set.insertionOrder,
    probability: lenient.isFalse(set.useProbability) ? 100 : set.probability,
    placement:
      set.position === "after_char" ? "after" : PLACEMENTS[lenient.count.safeParse(set.position).data ?? 0],
    ...(set.triggers !== undefined && { generationTriggerFilters: set.triggers }),
    ...(sources.length > 0 && { additionalMatchingSources: sources.map(([, field]) => field) }),
    ...characterFilter(setFields(set.characterFilter), note),
    ...decorated(set.content, note),
  };
};

function characterFilter({ isExclude, names, tags }: lenient.Fields, note: Note): lenient.Fields {
  if (names === undefined && tags === undefined) return {};
  if (lenient.words.safeParse(tags).data?.length)
    note(
      "characterFilter.tags",
      "these are ids from one SillyTavern installation. They match only if you put them in a character's `tags`.",
    );
  const mode = lenient.isTrue(isExclude) ? "exclude" : "include";
  return {
    characterFilterIds: names,
    characterFilterMode: mode,
    characterTagFilters: tags,
    characterTagFilterMode: mode,
  };
}

/** Takes the leading `@@` lines off the content, and obeys those that SillyTavern does. */
function decorated(content: unknown, note: Note): lenient.Fields {
  const lines = typeof content === "string" && /^(?:@@.*(?:\r\n?|\n|$))+/.exec(content)?.[0];
  if (!lines) return {};
  const names = new Set(Array.from(lines.matchAll(/^@@@?(\S*)/gm), ([, name]) => name));
  const [isOn, isOff] = [names.delete("activate"), names.delete("dont_activate")];
  for (const name of names)
    note("content", `the decorator @@${name?.slice(0, 50)} was removed, and has no effect.`);
  return {
    content: content.slice(lines.length),
    ...(isOn ? { constant: true } : isOff && { enabled: false }),
  };
}
