import type { Node } from "./syntax";

/** A character and their card. Card fields are templates themselves. Other fields are ignored. */
export interface Character {
  readonly name: string;
  readonly description?: string | null;
  readonly personality?: string | null;
  readonly backstory?: string | null;
  readonly appearance?: string | null;
  readonly scenario?: string | null;
  readonly example?: string | null;
}

/** A value in a template. It is always text there, and never expanded further. */
export type MacroValue = string | number | boolean;

/**
 * A host's macro. A function is given the arguments of `{{name::a::b}}` or `{{name:a}}`; if it throws or returns
 * nothing, the macro stays as written.
 */
export type Macro = MacroValue | ((...args: string[]) => MacroValue | undefined);

/** What a template can read, apart from variables and decisions. */
export interface TemplateContext {
  /** The responder. */
  readonly character: Character;
  readonly characters: readonly Character[];
  readonly user: string;
  readonly persona: string;
  readonly model: string;
  readonly chatId: string;
  readonly input: string;
  /** By lower-case name. */
  readonly macros: ReadonlyMap<string, Macro>;
  /** Parses a card field. */
  parse(source: string): readonly Node[];
}

/** Whose macros are being expanded, and inside how many card fields. */
export interface Frame {
  readonly character: Character;
  readonly depth: number;
}

const CARD_FIELDS = new Set(["description", "personality", "backstory", "appearance", "scenario", "example"]);
const MAX_CARD_DEPTH = 4;

const namesOf = (characters: readonly Character[]): string => characters.map(({ name }) => name).join(", ");

type TextMacro = (context: TemplateContext, character: Character) => string;

/** The built-in macros that are plain text, by lower-case name. */
export const TEXT_MACROS: ReadonlyMap<string, TextMacro> = new Map<string, TextMacro>([
  ["char", (_, { name }) => name],
  ["charname", (_, { name }) => name],
  ["user", ({ user }) => user],
  ["username", ({ user }) => user],
  ["characters", ({ characters }) => namesOf(characters)],
  ["group", ({ characters }, character) => namesOf(characters.filter((other) => other !== character))],
  ["input", ({ input }) => input],
  ["model", ({ model }) => model],
  ["chatid", ({ chatId }) => chatId],
  ["newline", () => "\n"],
  ["noop", () => ""],
  ["trim", () => ""],
]);

export function isCharacterMacro(key: string): boolean {
  return key === "char" || key === "charname" || CARD_FIELDS.has(key);
}

function isCardField(key: string): boolean {
  return CARD_FIELDS.has(key) || key === "persona";
}

export function isBuiltIn(key: string): boolean {
  return TEXT_MACROS.has(key) || isCardField(key);
}

/** The parsed card field that `key` names, if it names one. Too deep inside other fields, it is empty. */
export function cardField(key: string, context: TemplateContext, frame: Frame): readonly Node[] | undefined {
  if (!isCardField(key)) return undefined;
  const source = key === "persona" ? context.persona : frame.character[key as keyof Character];
  return source && frame.depth < MAX_CARD_DEPTH ? context.parse(source) : [];
}

export function deeper({ character, depth }: Frame): Frame {
  return { character, depth: depth + 1 };
}

/** The frames that a group block is rendered in: one for each character, if there are two or more. */
export function groupFrames({ characters }: TemplateContext, frame: Frame): Frame[] {
  return characters.length < 2 ? [frame] : characters.map((character) => ({ character, depth: frame.depth }));
}
