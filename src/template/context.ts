import type { Clock } from "./macros/clock";
import type { Dialect, MediaGate, Node } from "./syntax";

/** A character and their card, as `readCard()` gives it. Card fields are templates. Other fields are ignored. */
export interface Character {
  readonly name: string;
  readonly description?: string | null;
  readonly personality?: string | null;
  readonly backstory?: string | null;
  readonly appearance?: string | null;
  readonly scenario?: string | null;
  readonly example?: string | null;
  /** Takes the place of a SillyTavern preset's main prompt. */
  readonly systemPrompt?: string | null;
  readonly postHistoryInstructions?: string | null;
  /** SillyTavern's character's note, which stands a few messages before the end of the chat. */
  readonly note?: string | null;
  readonly noteDepth?: number | null;
  readonly noteRole?: string | null;
  readonly creatorNotes?: string | null;
  /** Its opening messages. A turn renders each in the card's dialect. */
  readonly greetings?: readonly string[] | null;
  /** Whose macros the card's fields use. Default: the turn's. */
  readonly dialect?: Dialect | null;
  /** Your own id. A lorebook's filter knows a character by this, `name`, `fullName` or `avatar`. */
  readonly id?: string | number | null;
  /** The card's name, where `name` is its nickname. */
  readonly fullName?: string | null;
  /** The name of the card's file, by which SillyTavern knows it. */
  readonly avatar?: string | null;
  /** For a lorebook's filters. */
  readonly tags?: readonly string[] | null;
}

/** A value in a template. It is always text there, and never expanded further. */
export type MacroValue = string | number | boolean;

/**
 * A host's macro. A function is given the arguments of `{{name::a::b}}` or `{{name:a}}`; if it throws or returns
 * nothing, the macro stays as written. What the one called `include` returns is a template.
 */
export type Macro = MacroValue | ((...args: string[]) => MacroValue | undefined);

/** What macros may know of the messages. */
export interface ChatFacts {
  readonly length: number;
  /** The text of the newest visible message, or of the newest with this role. */
  newest(role?: "user" | "assistant"): string;
  has(media: MediaGate): boolean;
}

/** What a template can read, apart from variables and decisions. */
export interface TemplateContext {
  /** The responder. */
  readonly character: Character;
  readonly characters: readonly Character[];
  readonly user: string;
  readonly persona: string;
  readonly model: string;
  readonly chatId: string;
  readonly generation: string;
  readonly chat: ChatFacts;
  /** By lower-case name. */
  readonly macros: ReadonlyMap<string, Macro>;
  /** A preset's own values, which win over variables. */
  readonly values?: ReadonlyMap<string, readonly Node[]>;
  input(): string;
  random(): number;
  clock(): Clock;
  /** Parses a card field or an included text. */
  parse(source: string, dialect?: Dialect): readonly Node[];
}

/** Whose macros are being expanded, inside how many card fields, and inside which included texts. */
export interface Frame {
  readonly character: Character;
  readonly depth: number;
  readonly includes?: readonly string[];
}

const namesOf = (characters: readonly Character[]): string => characters.map(({ name }) => name).join(", ");

type TextMacro = (context: TemplateContext, character: Character, dialect: Dialect) => string;

/** The built-in macros that are plain text, by lower-case name. */
export const TEXT_MACROS: ReadonlyMap<string, TextMacro> = new Map<string, TextMacro>([
  ["char", (_, { name }) => name],
  ["charname", (_, { name }) => name],
  ["user", ({ user }) => user],
  ["username", ({ user }) => user],
  ["characters", ({ characters }) => namesOf(characters)],
  [
    "group",
    ({ characters }, character, dialect) =>
      namesOf(characters.filter((other) => other !== character || dialect === "sillytavern")),
  ],
  ["input", ({ input }) => input()],
  ["model", ({ model }) => model],
  ["chatid", ({ chatId }) => chatId],
  ["newline", () => "\n"],
  ["noop", () => ""],
  ["trim", () => ""],
]);

export function deeper(frame: Frame): Frame {
  return { ...frame, depth: frame.depth + 1 };
}

/** The frames that a group block is rendered in: one for each character, if there are two or more. */
export function groupFrames({ characters }: TemplateContext, frame: Frame, member?: number): Frame[] {
  if (member !== undefined) return [{ ...frame, character: characters[member] ?? frame.character }];
  return characters.length < 2 ? [frame] : characters.map((character) => ({ ...frame, character }));
}
