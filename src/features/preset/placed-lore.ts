import * as lenient from "../../validation/lenient";
import type { Placement } from "../lorebook/entry";
import type { ScannedLore } from "../lorebook/scan-types";
import type { AtDepth } from "./messages";

/** Where SillyTavern's author's note stands by default, and an entry at a depth. */
const DEFAULT_DEPTH = 4;

/** The active entries of several books, by where they go. */
export class PlacedLore {
  readonly #entries: { entry: ScannedLore["active"][number]; text: string }[];

  constructor(scans: readonly ScannedLore[]) {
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
    return this.#entries.filter(({ entry }) => (entry.placement ?? "before") === placement);
  }
}
