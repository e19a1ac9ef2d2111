import type { PromptRenderer } from "../../turn/for-features/turn-access";
import * as lenient from "../../validation/lenient";
import type { Placement } from "../lorebook/entry";
import type { ScannedLore } from "../lorebook/scan-types";
import { scannedTemplates } from "../lorebook/scanned-templates";
import type { AtDepth } from "./messages";

/** Where SillyTavern's author's note stands by default, and an entry at a depth. */
const DEFAULT_DEPTH = 4;

/** The scans with their templates rendered as part of the prompt: they know its picks, and their writes are kept. */
export async function renderedInPrompt(
  scans: readonly ScannedLore[],
  renderer: PromptRenderer,
): Promise<ScannedLore[]> {
  const all: ScannedLore[] = [];
  for (const scan of scans) {
    const templates = scannedTemplates.get(scan) ?? new Map();
    // Past a limit, the scan's own texts stand.
    const rendered = templates.size > 0 ? await renderer.lore([...templates.values()]).catch(() => []) : [];
    const texts = scan.texts.map((text, at) => (templates.has(at) ? (rendered.shift() ?? text) : text));
    all.push({ ...scan, texts });
  }
  return all;
}

/** The active entries of several books, by where they go. */
export class PlacedLore {
  readonly #entries: { entry: ScannedLore["active"][number]; text: string }[];

  readonly #hasExamples: boolean;

  /** Where the preset does not lay out example dialogue, the lore that belongs beside it goes after the card. */
  constructor(scans: readonly ScannedLore[], hasExamples = true) {
    this.#hasExamples = hasExamples;
    this.#entries = scans
      .flatMap(({ active, texts }) => active.map((entry, at) => ({ entry, text: texts[at] ?? "" })))
      .filter(({ text }) => text)
      .sort((a, b) => Number(a.entry.order ?? 100) - Number(b.entry.order ?? 100));
  }

  at(...placements: Placement[]): string[] {
    return placements.flatMap((placement) => this.#at(placement).map(({ text }) => text));
  }

  outlet(name: string): string {
    return this.#at("outlet")
      .flatMap(({ entry, text }) => (entry.outletName === name ? text : []))
      .join("\n");
  }

  inChat(): AtDepth[] {
    const atDepth = this.#at("depth").map(({ entry, text }) => ({
      role: lenient.role.safeParse(entry.role).data ?? "system",
      content: text,
      depth: lenient.count.safeParse(entry.depth).data ?? DEFAULT_DEPTH,
    }));
    return [
      ...atDepth,
      { role: "system", content: this.at("beforeNote", "afterNote").join("\n"), depth: DEFAULT_DEPTH },
    ];
  }

  #at(placement: Placement): { entry: ScannedLore["active"][number]; text: string }[] {
    return this.#entries.filter(({ entry }) => {
      const own = entry.placement ?? "before";
      return (!this.#hasExamples && own.endsWith("Examples") ? "after" : own) === placement;
    });
  }
}
