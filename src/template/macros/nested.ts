// The macros that stand for another template.
import { type Character, deeper, type Frame, type TemplateContext } from "../context";
import type { Environment } from "../environment";
import type { MacroNode, Node } from "../syntax";

type CardField = keyof Pick<
  Character,
  | "description"
  | "personality"
  | "backstory"
  | "appearance"
  | "scenario"
  | "example"
  | "systemPrompt"
  | "postHistoryInstructions"
>;

const MAX_DEPTH = 4;
const MAX_INCLUDE_DEPTH = 16;

/** By the macro's lower-case name. The user's persona is no field of a card. */
export const CARD_FIELDS: ReadonlyMap<string, CardField | "persona"> = new Map<string, CardField | "persona">(
  [
    ...(
      ["description", "personality", "backstory", "appearance", "scenario", "example", "persona"] as const
    ).map((name) => [name, name] as const),
    ["personadescription", "persona"],
    ["mesexamples", "example"],
    ["mesexamplesraw", "example"],
    ["charsysinfo", "systemPrompt"],
    ["charprompt", "systemPrompt"],
    ["charposthistory", "postHistoryInstructions"],
    ["charjailbreak", "postHistoryInstructions"],
    ["charinstruction", "postHistoryInstructions"],
  ],
);

export interface Nested {
  readonly nodes: readonly Node[];
  readonly frame: Frame;
}

/** The card field or the preset's value that a macro without arguments names. Too deep inside others, it is empty. */
export function nestedTemplate(
  { key, name, dialect }: MacroNode,
  context: TemplateContext,
  frame: Frame,
): Nested | undefined {
  const field = CARD_FIELDS.get(key);
  const value = context.values?.get(name);
  if (!value && !field) return undefined;
  if (frame.depth >= MAX_DEPTH) return { nodes: [], frame };
  if (value) return { nodes: value, frame: deeper(frame) };
  const { character } = frame;
  const text = (field === "persona" ? context.persona : character[field as CardField]) ?? "";
  const source = key === "mesexamples" && text && !/^\s*<START>/i.test(text) ? `<START>\n${text}` : text;
  const written = field === "persona" ? dialect : (character.dialect ?? undefined);
  return { nodes: source ? context.parse(source, written) : [], frame: deeper(frame) };
}

/** What the host's `include` gives for these arguments. It is the same throughout a turn, and empty in a cycle. */
export function included(
  macro: MacroNode,
  args: string[],
  context: TemplateContext,
  frame: Frame,
  frozen: Environment,
): Nested | undefined {
  const host = macro.key === "include" && context.macros.get(macro.key);
  if (typeof host !== "function") return undefined;
  const source =
    frozen.call(
      host,
      args.map((text) => text.trim()),
      macro.key,
    ) ?? "";
  const { includes = [] } = frame;
  const isCycle = includes.includes(source) || includes.length >= MAX_INCLUDE_DEPTH;
  return {
    nodes: isCycle ? [] : context.parse(source, macro.dialect),
    frame: { ...frame, includes: [...includes, source] },
  };
}
