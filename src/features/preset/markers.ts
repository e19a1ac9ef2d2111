import type { Character } from "../../template/context";
import type { TurnAccess } from "../../turn/for-features/turn-access";
import type { Placement } from "../lorebook/entry";
import type { PlacedLore } from "./placed-lore";
import type { ImportedPreset, PresetSection, PromptMessage } from "./preset";
import { wrap } from "./wrap";

/** Adds a template to the prompt, and gives what reads its text once the prompt is rendered. */
export type Write = (template: string | null | undefined, character?: Character) => () => string;

/** Gives what a section stands for, once the prompt is rendered and the lore is known. */
export type Fill = (lore: PlacedLore) => string | readonly PromptMessage[];

export interface MarkerScope {
  readonly turn: TurnAccess;
  readonly preset: ImportedPreset;
  readonly write: Write;
}

const CARD_FIELDS = ["description", "personality", "backstory", "appearance", "scenario"] as const;
const OTHER_CARD_FIELDS = {
  systemprompt: "systemPrompt",
  mesexample: "example",
  creatornotes: "creatorNotes",
  posthistoryinstructions: "postHistoryInstructions",
} as const;

/** One spelling for both applications' names of a marker. */
export function markerKey(name: string): string {
  return name.toLowerCase().replaceAll("_", "").replace("personadescription", "persona");
}

/** What a marker other than the chat's gives when the host passes nothing for it. */
export function fromTurn(section: PresetSection, scope: MarkerScope): Fill {
  const { turn, preset, write } = scope;
  const { responder } = turn;
  const { formats } = preset;
  const formatted = (format: string | undefined, field: string | null | undefined): Fill =>
    field?.trim() && format ? write(format) : write(field, responder);
  switch (markerKey(section.marker ?? "")) {
    case "character":
      return cards(section, scope);
    case "chardescription":
      return write(responder.description, responder);
    case "charpersonality":
      return formatted(formats.personality, responder.personality);
    case "scenario":
      return formatted(formats.scenario, responder.scenario);
    case "persona":
      return write("{{persona}}");
    case "dialogueexamples":
      return examples(section, scope);
    case "worldinfobefore":
      return loreAt(["before"], scope);
    case "worldinfoafter":
      return loreAt(["after"], scope);
    case "lorebook": {
      const others = preset.sections.flatMap(({ enabled, marker }) =>
        enabled && marker ? markerKey(marker) : [],
      );
      const placements = (["before", "after"] as const).filter(
        (side) => !others.includes(`worldinfo${side}`),
      );
      return loreAt(placements, scope);
    }
    default:
      return () => "";
  }
}

function loreAt(placements: readonly Placement[], { preset, write }: MarkerScope): Fill {
  const format = write(preset.formats.lore);
  return (lore) => {
    const text = lore.at(...placements).join(preset.dialect === "sillytavern" ? "\n" : "\n\n");
    return text && format().includes("{0}") ? format().replaceAll("{0}", () => text) : text;
  };
}

/** Marinara sends everyone's card, each under its name. */
function cards({ characterFields = CARD_FIELDS }: PresetSection, { turn, preset, write }: MarkerScope): Fill {
  const fields = new Map<string, keyof Character>([
    ...CARD_FIELDS.map((field) => [field, field] as const),
    ...Object.entries(OTHER_CARD_FIELDS),
  ]);
  const everyone = turn.characters.length > 0 ? turn.characters : [turn.responder];
  const written = everyone.map((character) => ({
    name: character.name,
    parts: characterFields.flatMap((label) => {
      const field = fields.get(markerKey(label));
      return field ? { label, read: write(character[field] as string | undefined, character) } : [];
    }),
  }));
  const joined = (texts: string[]): string => texts.filter(Boolean).join("\n");
  const { wrapFormat } = preset;
  return () =>
    joined(
      written.map(({ name, parts }) =>
        wrap(joined(parts.map(({ label, read }) => wrap(read(), label, wrapFormat, 4))), name, wrapFormat, 3),
      ),
    );
}

/** SillyTavern sends each example, from one `<START>` to the next, as a message of its own. */
function examples({ role }: PresetSection, { turn, preset, write }: MarkerScope): Fill {
  const [read, heading] = [write(turn.responder.example, turn.responder), write(preset.formats.newExample)];
  return (lore) => {
    const texts = [...lore.at("beforeExamples"), read(), ...lore.at("afterExamples")];
    if (preset.dialect === "marinara") return texts.filter(Boolean).join("\n\n");
    const blocks = texts.flatMap((text) => text.split(/<START>/i)).filter((block) => block.trim());
    return blocks.map((block) => ({ role, content: `${heading()}\n${block.trim()}`.trim() }));
  };
}
