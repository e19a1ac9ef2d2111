import type { Written } from "../../turn/for-features/turn-access";
import type { ScannedLore } from "./scan-types";

/**
 * For a scan's result, the active entries that are templates, by their index. A result that the host has made or
 * changed is not here, so its texts stay text.
 */
export const scannedTemplates = new WeakMap<ScannedLore, ReadonlyMap<number, Written>>();
