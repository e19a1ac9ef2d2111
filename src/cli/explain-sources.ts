import type { Problem } from "../client/events";
import type { DecisionClient } from "../decision-client";
import {
  type ImportedPreset,
  type LoreOutcome,
  type PresetOptions,
  type PromptMessage,
  renderPreset,
  scanLorebook,
} from "../features";
import type { TurnOptions } from "../turn/options";
import type { Trial } from "../turn/trial";
import { usageError } from "./flags";
import type { Source } from "./read-source";

export interface Explanation extends Trial {
  readonly lore: LoreOutcome[];
  /** Where there is a preset. */
  readonly messages?: PromptMessage[];
  readonly problems: Problem[];
}

const CARD_FIELDS = [
  "description",
  "personality",
  "backstory",
  "appearance",
  "scenario",
  "systemPrompt",
  "postHistoryInstructions",
  "note",
] as const;

/** Plays one turn with the files together. Without a template or a preset, the text is the card's and the lore's. */
export async function explain(
  client: DecisionClient,
  options: TurnOptions,
  sources: readonly Source[],
  picked: Readonly<Record<string, string>>,
): Promise<Explanation> {
  const [main, ...others] = sources.filter(
    (source) => source.kind === "template" || source.kind === "preset",
  );
  if (others.length > 0) throw usageError("Give one template or preset. Cards and lorebooks may go with it.");
  const cards = sources.flatMap((source) => (source.kind === "card" ? source.card : []));
  const characters = cards.map(({ character }) => character);
  const responder = characters.find(({ name }) => name === options.char) ?? characters[0];
  const turn = client.turn({
    ...options,
    ...(responder && { characters, char: responder.name, dialect: responder.dialect }),
  });
  const books = [
    ...cards.map(({ book }) => book),
    ...sources.flatMap((source) => (source.kind === "lorebook" ? source.book : [])),
  ];
  const lore = books.map((book) => scanLorebook(turn, book));
  const templates =
    main?.kind === "template" ? [main.template] : CARD_FIELDS.flatMap((field) => responder?.[field] || []);
  const [messages, trial, scans] = await Promise.all([
    main?.kind === "preset"
      ? renderPreset(turn, main.preset, { lore, picks: picksOf(main.preset, picked) })
      : undefined,
    turn.trial(main?.kind === "preset" ? [] : templates),
    Promise.all(lore),
  ]);
  const texts = [...trial.text, ...(main ? [] : scans.flatMap((scan) => scan.texts))];
  return {
    text: texts.filter(Boolean).join("\n\n"),
    messages,
    statements: [...trial.statements, ...turn.report()],
    branches: trial.branches,
    lore: scans.flatMap(({ outcomes }) => outcomes),
    problems: turn.problems(),
  };
}

function picksOf(
  { choiceBlocks }: ImportedPreset,
  picked: Readonly<Record<string, string>>,
): PresetOptions["picks"] {
  const pairs = Object.entries(picked).map(([name, numbers]) => {
    const options = choiceBlocks.find(({ variableName }) => variableName === name)?.options;
    const values = numbers
      .split(",")
      .flatMap((number) => (number ? [options?.[Number(number) - 1]?.value] : []));
    if (options && !values.includes(undefined)) return [name, values];
    const offered = choiceBlocks.map((block) => `${block.variableName} (1 to ${block.options.length})`);
    throw usageError(`--pick ${name}: the preset offers ${offered.join(", ") || "no choices"}.`);
  });
  return Object.fromEntries(pairs);
}
