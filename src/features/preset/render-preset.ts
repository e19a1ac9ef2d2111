import * as z from "zod/mini";
import { accessTurn, type Written } from "../../turn/for-features/turn-access";
import type { Turn } from "../../turn/turn";
import { optionError } from "../../validation/errors";
import * as lenient from "../../validation/lenient";
import { parseOptions } from "../../validation/parse";
import type { ScannedLore } from "../lorebook/scan-types";
import { type Fill, fromTurn, type MarkerScope, markerKey, type Write } from "./markers";
import { type FilledSection, historyOf, toMessages } from "./messages";
import { valuesOf } from "./picks";
import { PlacedLore, renderedInPrompt } from "./placed-lore";
import type { ImportedPreset, PresetPick, PresetSection, PromptMessage } from "./preset";

type Eventually<T> = T | PromiseLike<T>;

/** Text, which is never read as a template, or messages. */
export type MarkerValue = string | readonly PromptMessage[] | null | undefined;

export interface PresetOptions {
  /** The user's picks, by a choice block's `variableName`. Default: the preset's own, else each first option. */
  picks?: Readonly<Record<string, PresetPick | null | undefined>>;
  /** What stands at a marker, by its name in either application. Default: what the turn knows, else nothing. */
  markers?: Readonly<Record<string, Eventually<MarkerValue>>>;
  /** What `scanLorebook()` gives, for one book or several. Pass the promise, so that all is asked in one request. */
  lore?: Eventually<ScannedLore> | readonly Eventually<ScannedLore>[];
}

const optionsSchema = /* @__PURE__ */ z.lazy(() =>
  z.strictObject({
    picks: z.optional(
      z.record(
        z.string(),
        z.nullish(
          z.union([z.string(), z.array(z.string())], "expected an option's value, or a list of them"),
        ),
      ),
    ),
    markers: z.optional(z.record(z.string(), z.unknown())),
    lore: z.optional(z.unknown()),
  }),
);

const givenSchema = /* @__PURE__ */ z.lazy(() =>
  z.object({
    lore: z.array(
      z.object(
        { active: z.array(z.unknown()), texts: z.array(z.string()) },
        "expected what scanLorebook() gives",
      ),
    ),
    markers: z.record(
      z.string(),
      z.union(
        [z.string(), z.array(z.object({ role: z.string(), content: z.unknown() }))],
        "expected text or messages",
      ),
    ),
  }),
);

/** The messages to send for a preset, in order. Its decisions, those of its picks and of the card go in one request. */
export function renderPreset(
  turn: Turn,
  preset: ImportedPreset,
  options: PresetOptions = {},
): Promise<PromptMessage[]> {
  const access = accessTurn(turn);
  if (!Array.isArray(preset?.sections) || !preset.dialect)
    throw optionError("preset", "expected what readPreset() gives");
  const { picks = {} } = parseOptions(optionsSchema, options);
  return assemble({ turn: access, preset }, { ...options, picks });
}

async function assemble(
  { turn, preset }: Omit<MarkerScope, "write">,
  { picks = {}, markers = {}, lore = [] }: PresetOptions,
): Promise<PromptMessage[]> {
  const templates: Written[] = [];
  let texts: string[] = [];
  const write: Write = (template, character) => {
    const at = template?.trim()
      ? templates.push([template, character?.dialect ?? preset.dialect, character]) - 1
      : -1;
    return () => texts[at] ?? "";
  };
  const scope = { turn, preset, write };
  const given = Object.entries(markers).filter(([, value]) => value !== undefined && value !== null);
  const byHost = new Map(given.map(([name], at) => [markerKey(name), at]));
  const sections = preset.sections
    .filter(
      ({ enabled, generations }) =>
        enabled && (!generations?.length || generations.includes(turn.generation)),
    )
    .map((section) => {
      const at = byHost.get(markerKey(section.marker ?? ""));
      const isChat = markerKey(section.marker ?? "") === "chathistory";
      const own = (): Fill => (isChat ? () => historyOf(turn, section.maxMessages) : fillOf(section, scope));
      return {
        section,
        at,
        fill: at === undefined ? own() : undefined,
        chat: isChat ? aroundChat(scope) : undefined,
      };
    });
  const { responder } = turn;
  const note = write(responder.note, responder);
  let placed = new PlacedLore([]);
  const renderer = turn.prompt({
    sections: templates,
    values: new Map(
      Array.from(valuesOf(preset, picks, turn.random), ([name, text]) => [name, [text, preset.dialect]]),
    ),
    macros: new Map([["outlet", (name = "") => placed.outlet(name.trim())]]),
  });
  const [scans, values] = await Promise.all([
    Promise.all([lore].flat()),
    Promise.all(given.map(([, value]) => value)),
  ]);
  parseOptions(givenSchema, {
    lore: scans,
    markers: Object.fromEntries(given.map(([name], at) => [name, values[at] ?? ""])),
  });
  const hasExamples = sections.some(
    ({ section, fill }) => fill && markerKey(section.marker ?? "") === "dialogueexamples",
  );
  placed = new PlacedLore(await renderedInPrompt(scans, renderer), hasExamples);
  texts = await renderer.sections();
  const filled = sections.map(
    ({ section, at, fill, chat }): FilledSection => ({
      section,
      filling: fill?.(placed) ?? values[at ?? -1] ?? "",
      chat: chat?.(),
    }),
  );
  const ownNote = {
    role: lenient.role.safeParse(responder.noteRole).data ?? "system",
    content: note(),
    depth: responder.noteDepth ?? 4,
  };
  return toMessages(filled, [...placed.inChat(), ownNote], preset.wrapFormat);
}

function fillOf(section: PresetSection, scope: MarkerScope): Fill {
  if (section.marker) return fromTurn(section, scope);
  const { responder } = scope.turn;
  const overrides = new Map([
    ["main", responder.systemPrompt],
    ["jailbreak", responder.postHistoryInstructions],
  ]);
  const mayOverride = scope.preset.dialect === "sillytavern" && !section.forbidOverrides;
  const own = mayOverride ? overrides.get(section.id ?? "") : undefined;
  if (!own?.trim()) return scope.write(section.content);
  const [before, ...after] = own.split(/\{\{\s*original\s*\}\}/i);
  return after.length > 0
    ? scope.write(before + section.content + after.join(""))
    : scope.write(own, responder);
}

function aroundChat({ turn, preset: { formats }, write }: MarkerScope): () => FilledSection["chat"] {
  const isGroup = turn.characters.length > 1;
  const [before, after] = [
    write(isGroup ? formats.newGroupChat : formats.newChat),
    write(isGroup ? formats.groupNudge : ""),
  ];
  return () => ({ before: before(), after: after() });
}
