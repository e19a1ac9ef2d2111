import type { Dialect } from "../../template/syntax";
import type { Fields } from "../../validation/is-object";
import type { ImportProblem } from "../files/export-file";

export type PromptRole = "system" | "user" | "assistant";

/** A message to send to the model that writes the reply. */
export interface PromptMessage {
  role: PromptRole;
  content: string;
}

/** A section of a prompt. Its other fields are kept. */
export interface PresetSection extends Fields {
  readonly id: string | undefined;
  readonly name: string;
  readonly role: PromptRole;
  /** A template. */
  readonly content: string;
  /** False also inside a disabled group, and where the preset's order leaves it out. */
  readonly enabled: boolean;
  /** What stands here in place of `content`, by the application's own name for it, such as "chat_history". */
  readonly marker: string | undefined;
  /** How many messages before the end of the chat it stands. Else it stands in its place. */
  readonly depth: number | undefined;
  readonly group?: { readonly id: string; readonly name: string };
  /** Whether a card's own prompt may not replace it. */
  readonly forbidOverrides: boolean;
  /** If it lists any, the section is sent only in a turn with such a `generation`. */
  readonly generations?: readonly string[];
  readonly skipWrap?: boolean;
  /** For the card's marker: which of its fields are sent. */
  readonly characterFields?: readonly string[];
  /** For the chat's marker: how many of the newest messages are sent. */
  readonly maxMessages?: number;
}

/** A variable that the user picks a value for. Its other fields are kept. */
export interface PresetChoice extends Fields {
  readonly variableName: string;
  /** Each value is a template. */
  readonly options: (Fields & { readonly value: string })[];
  readonly multiSelect?: boolean;
  /** One of several picks is drawn for each reply. */
  readonly randomPick?: boolean;
  readonly separator?: string;
}

/** An option's value, or several. `""` and `[]` pick nothing. */
export type PresetPick = string | readonly string[];

/** SillyTavern's short templates around what a marker gives. */
export interface PresetFormats {
  /** `{0}` stands for the lore. */
  readonly lore?: string;
  readonly scenario?: string;
  readonly personality?: string;
  readonly newChat?: string;
  readonly newGroupChat?: string;
  readonly newExample?: string;
  readonly groupNudge?: string;
}

export interface ImportedPreset {
  readonly name?: string;
  /** The application that it came from. */
  readonly dialect: Dialect;
  /** In the preset's order. */
  readonly sections: PresetSection[];
  readonly choiceBlocks: PresetChoice[];
  /** The author's picks, by `variableName`. */
  readonly defaultPicks: Readonly<Record<string, PresetPick>>;
  /** The preset's own variables, each a template. */
  readonly values: Readonly<Record<string, string>>;
  readonly wrapFormat: "xml" | "markdown" | "none";
  readonly formats: PresetFormats;
  /** The export's own settings, such as its temperature, as they are. */
  readonly preset: Fields;
  readonly problems: ImportProblem[];
}
