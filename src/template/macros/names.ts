import { TEXT_MACROS } from "../context";
import type { MacroNode } from "../syntax";
import { VARIABLE_MACROS } from "./dynamic";
import { CARD_FIELDS } from "./nested";
import { optionsOf } from "./options";
import { otherMacro } from "./others";

export function isCharacterMacro(key: string): boolean {
  return key === "char" || key === "charname" || (CARD_FIELDS.get(key) ?? "persona") !== "persona";
}

/** Whether a bare word in a condition means this macro, whatever variables there are. */
export function isKeyword(key: string): boolean {
  return TEXT_MACROS.has(key) || CARD_FIELDS.has(key);
}

/** Whether a macro gives something with no variable and no host's macro of its name. */
export function isBuiltIn(macro: MacroNode): boolean {
  const { key, args } = macro;
  if (macro.recases || optionsOf(macro) || (args.length > 0 && VARIABLE_MACROS.has(key))) return true;
  if (args.length === 0 && (isKeyword(key) || key === "trimstart" || key === "trimend")) return true;
  // A macro inside an argument is taken to give a number.
  const written = args.map((nodes) => nodes.map((node) => (typeof node === "string" ? node : "1")).join(""));
  return otherMacro(macro, written, () => {}) !== undefined;
}

export function unknownMacro(name: string): string {
  return `{{${name.slice(0, 50)}}} reaches the prompt as written, unless you pass it in variables or macros. Check its spelling, its arguments and the template's dialect.`;
}
