import { weightedIndex } from "../../template/chance";
import type { ImportedPreset, PresetChoice, PresetPick } from "./preset";

/** The template that each of a preset's variables stands for, in the order in which they are rendered. */
export function valuesOf(
  { values, choiceBlocks, defaultPicks }: ImportedPreset,
  picks: Readonly<Record<string, PresetPick | null | undefined>>,
  random: () => number,
): Map<string, string> {
  const [own, authors] = [new Map(Object.entries(picks)), new Map(Object.entries(defaultPicks))];
  const picked = choiceBlocks.map((block) => {
    const name = block.variableName;
    return [name, valueFor(block, own.get(name) ?? authors.get(name), random)] as const;
  });
  return new Map([...Object.entries(values), ...picked]);
}

function valueFor(block: PresetChoice, pick: PresetPick | undefined, random: () => number): string {
  const offered = block.options.map(({ value }) => value);
  if (pick === undefined) return offered[0] ?? "";
  if (pick.length === 0) return "";
  const known = [...new Set([pick].flat())].filter((value) => offered.includes(value));
  if (!block.multiSelect) return known[0] ?? offered[0] ?? "";
  if (!block.randomPick) return known.join(block.separator || ", ");
  return (
    known[
      weightedIndex(
        known.map(() => 1),
        random,
      ) ?? 0
    ] ?? ""
  );
}
