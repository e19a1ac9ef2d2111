// The macros that a variable of the same name hides, since hosts and authors call their variables `time` or `summary`.
import type { Character, TemplateContext } from "../context";
import type { MacroNode } from "../syntax";
import { clockMacro } from "./clock";
import { randomNumber, roll } from "./dice";

/** Those that `varies` may give another value at each call, so a plan cannot know them. */
export interface OtherMacro {
  readonly varies?: boolean;
  value(context: TemplateContext, character: Character): string;
}

/** Only a host can know these, and passes them in `macros`. */
const HOST_ONLY = new RegExp(
  `^(?:${[
    "include|outlet|agent|reasoning|summary|banned",
    "(?:date|time|weekday)\\.world_state",
    "convo_display|convo_behavior|char_about|persona_about",
    "persona(?:personality|backstory|appearance|scenario)",
    "(?:get|set|add|inc|dec)globalvar",
  ].join("|")})$`,
);

const WITHOUT_ARGUMENTS = new Map<string, OtherMacro["value"]>([
  ["\\n", () => "\n"],
  ["lastmessage", ({ chat }) => chat.newest()],
  ["lastusermessage", ({ chat }) => chat.newest("user")],
  ["lastcharmessage", ({ chat }) => chat.newest("assistant")],
  ["lastmessageid", ({ chat }) => (chat.length > 0 ? String(chat.length - 1) : "")],
  ["lastgenerationtype", ({ generation }) => generation],
  ["charifnotgroup", ({ characters }) => characters.map(({ name }) => name).join(", ")],
  ["charphonetic", (_, { name }) => name],
  ["charnamephonetic", (_, { name }) => name],
  ["userphonetic", ({ user }) => user],
  ["usernamephonetic", ({ user }) => user],
]);

export function otherMacro(
  macro: MacroNode,
  args: readonly string[],
  spend: (steps: number) => void,
): OtherMacro | undefined {
  const { key, dialect } = macro;
  const thrown = key === "roll" ? roll(macro, args, spend) : key === "random" && randomNumber(macro, args);
  if (thrown) return { varies: true, value: ({ random }) => thrown(random) };
  const read = clockMacro(key, args, dialect);
  if (read) spend(STEPS_TO_READ_CLOCK * (1 + (args[0]?.length ?? 0)));
  if (read) return { value: ({ clock }) => read(clock()) };
  const value = args.length === 0 ? WITHOUT_ARGUMENTS.get(key) : undefined;
  if (value) return { value };
  const text = fixedText(macro, args);
  return text === undefined ? undefined : { value: () => text };
}

const STEPS_TO_READ_CLOCK = 20;

function fixedText({ key, dialect }: MacroNode, args: readonly string[]): string | undefined {
  if (HOST_ONLY.test(key)) return "";
  if (key === "lorebooksize") return "0";
  if (key === "idle_duration") return dialect === "sillytavern" ? "just now" : "";
  if (key === "original") return dialect === "sillytavern" ? undefined : "";
  return key === "reverse" && args.length > 0 ? [...args.join("::")].reverse().join("") : undefined;
}
