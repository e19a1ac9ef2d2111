import type { Dialect } from "../../template/syntax";
import type { StatementReport } from "../../turn/report";
import type { LoreEntry } from "./entry";

/** A lorebook and how to scan it. What `readLorebook()` gives fits as it is. */
export interface ScanOptions<E extends LoreEntry = LoreEntry> {
  /** The pieces of prompt text to choose from, each activated by keywords or by the model's decision. */
  entries: readonly E[];
  /** The application whose rules for keys, timers, groups and macros it follows. Default: neither's own. */
  dialect?: Dialect | null;
  /** `false` switches the whole book off. Default: true. */
  enabled?: boolean | null;
  /** The most tokens that the active entries may have together. Default: 0, which is without limit. */
  tokenBudget?: number | null;
  /** The chat model's context, in tokens. A SillyTavern book without a `tokenBudget` gets a quarter of it. */
  contextSize?: number | null;
  /** The most active entries. Default: 0, which is without limit. */
  entryLimit?: number | null;
  /** The chat model's tokenizer, for the budget. Default: an estimate. */
  countTokens?: (text: string) => number;
  /** Part of what its timers are kept under, so renaming a book resets them. */
  name?: string | null;
  /** How many recent messages are searched for keys. 0, or over 200, is 200. Default: the turn's `depth`. */
  scanDepth?: number | null;
  /** Whether the content of active entries is scanned for keys too. Default: false. */
  recursiveScanning?: boolean | null;
  /** The most rounds of `recursiveScanning`, 0 to 100. Default: 3. */
  maxRecursionDepth?: number | null;
  /** Entries, or their ids, that your own search matched. They count as if a key had. */
  matches?: readonly (NoInfer<E> | string | number)[];
  /** Skips keys, chance, timers and recursion: only `matches` and constant entries match. Default: false. */
  decisionsOnly?: boolean;
  /** Gives a number from 0 up to 1, to roll against an entry's `probability`. Default: the turn's. */
  random?: () => number;
}

/** Why one entry is active or is not. */
export interface LoreOutcome<E extends LoreEntry = LoreEntry> {
  readonly entry: E;
  readonly active: boolean;
  /**
   * It is active on `sticky`, `constant`, `key`, `recursion`, `host` and `trigger`. It is not on `disabled`,
   * `filtered`, `delayed`, `cooldown`, `used_up`, `no_match`, `probability`, `no`, `unanswered`, `group` and `budget`.
   */
  readonly why:
    | "sticky"
    | "constant"
    | "key"
    | "recursion"
    | "host"
    | "trigger"
    | "disabled"
    | "filtered"
    | "used_up"
    | "group"
    | "budget"
    | "delayed"
    | "cooldown"
    | "no_match"
    | "probability"
    | "no"
    | "unanswered";
  /** The key that matched. */
  readonly key?: string;
  /** What became of its Require or Trigger statement, where that was needed. */
  readonly decision?: StatementReport;
  /** A regular expression that was not run, a filter that could not be applied, or a template past a limit. */
  readonly problem?: string;
}

export interface ScannedLore<E extends LoreEntry = LoreEntry> {
  /** By `order`, and then in the order given. */
  readonly active: E[];
  /** The content of each active entry, rendered. What it writes to variables is not kept. */
  readonly texts: string[];
  /** One for each entry, in the order given. */
  readonly outcomes: LoreOutcome<E>[];
}
