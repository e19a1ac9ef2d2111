import * as z from "zod/mini";
import * as lenient from "../../../validation/lenient";
import type { ImportedPreset, PresetSection } from "../../preset/preset";
import { type ImportProblem, problemAt, readEach, required } from "../export-file";

/** The `character_id` of the order that SillyTavern uses. */
const ORDER_IN_USE = 100_001;
const MARKER =
  /^(?:worldInfo(?:Before|After)|personaDescription|char(?:Description|Personality)|scenario|dialogueExamples|chatHistory)$/;

const promptSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.object({
    identifier: lenient.andThen(lenient.name, z.string("expected a name")),
    name: z._default(lenient.text, ""),
    role: lenient.role,
    content: z._default(lenient.text, ""),
    enabled: lenient.flag,
    marker: lenient.flag,
    injection_position: lenient.count,
    injection_depth: z._default(lenient.count, 4),
    forbid_overrides: z._default(lenient.flag, false),
    injection_trigger: lenient.words,
  }),
);

const formatsSchema = /* @__PURE__ */ z.lazy(() =>
  z.object({
    name: lenient.text,
    wi_format: lenient.text,
    scenario_format: lenient.text,
    personality_format: lenient.text,
    new_chat_prompt: lenient.text,
    new_group_chat_prompt: lenient.text,
    new_example_chat_prompt: lenient.text,
    group_nudge_prompt: lenient.text,
  }),
);

/** `root` is a chat completion preset, or the `data` of an export of its prompts alone. */
export function readSillyTavernPreset(root: lenient.Fields, problems: ImportProblem[]): ImportedPreset {
  const prompts = readEach("prompts", root.prompts ?? [], promptSchema, problems);
  const switches =
    orderOf(root.prompt_order, problems) ??
    new Map(prompts.map((one) => [one.identifier, one.enabled !== false]));
  const byId = new Map(prompts.map((prompt) => [prompt.identifier, prompt]));
  const sections = [...new Set([...switches.keys(), ...byId.keys()])].flatMap((id): PresetSection[] => {
    const enabled = switches.get(id) === true;
    // An export of the prompts alone leaves the markers out.
    const prompt = byId.get(id) ?? (MARKER.test(id) ? required(promptSchema, { identifier: id }) : undefined);
    if (!prompt && enabled)
      problems.push(problemAt("prompt_order", `there is no prompt "${id.slice(0, 50)}".`));
    if (!prompt) return [];
    return [
      {
        ...prompt,
        id,
        enabled,
        marker: prompt.marker || (MARKER.test(id) && !prompt.content) ? id : undefined,
        depth: prompt.injection_position === 1 ? prompt.injection_depth : undefined,
        forbidOverrides: prompt.forbid_overrides,
        generations: prompt.injection_trigger,
      },
    ];
  });
  const formats = required(formatsSchema, root);
  return {
    name: formats.name,
    dialect: "sillytavern",
    sections,
    choiceBlocks: [],
    defaultPicks: {},
    values: {},
    wrapFormat: "none",
    formats: {
      lore: formats.wi_format,
      scenario: formats.scenario_format,
      personality: formats.personality_format,
      newChat: formats.new_chat_prompt,
      newGroupChat: formats.new_group_chat_prompt,
      newExample: formats.new_example_chat_prompt,
      groupNudge: formats.group_nudge_prompt,
    },
    preset: root,
    problems,
  };
}

/** Whether each prompt is on, in their order. Nothing for a file without an order. */
function orderOf(given: unknown, problems: ImportProblem[]): Map<string, boolean> | undefined {
  const lists = required(lenient.list(lenient.object({ character_id: lenient.text })), given, "prompt_order");
  const inUse = lists.find(({ character_id }) => Number(character_id) === ORDER_IN_USE) ?? lists.at(-1);
  if (!inUse) return undefined;
  const itemSchema = lenient.object({ identifier: z._default(lenient.name, ""), enabled: lenient.flag });
  const items = readEach("prompt_order", inUse.order ?? lists, itemSchema, problems);
  return new Map(items.map(({ identifier, enabled }) => [identifier, enabled !== false]));
}
