import * as z from "zod/mini";
import { optionError } from "../../questions/errors";
import { functionSchema, parseOptions, wholeNumber } from "../../questions/parse";
import type { StatementReport } from "../../turn/report";
import type { Turn } from "../../turn/turn";
import { accessTurn } from "../../turn/turn-access";
import { idSchema } from "../asking";
import { FieldError } from "../fields";
import { type LoreEntry, type LoreRule, toRule } from "./entry";
import { type Item, Scan } from "./scan";

/** A lorebook and how to scan it. What `readLorebook()` gives fits as it is. */
export interface ScanOptions<E extends LoreEntry = LoreEntry> {
  entries: readonly E[];
  /** Keeps this book's timers apart from those of another book with the same entry ids. */
  name?: string | null;
  /** How many messages keys see. 0, or more than 200, is 200. Default: the turn's depth. */
  scanDepth?: number | null;
  /** Whether the content of active entries is scanned for keys too. Default: false. */
  recursiveScanning?: boolean | null;
  /** How many rounds of that, 0 to 100. Default: 3. */
  maxRecursionDepth?: number | null;
  /** Entries, or their ids, that your own search matched. They count as if a key had. */
  matches?: readonly (NoInfer<E> | string | number)[];
  /** Leaves keys, rolls, timers and recursion to your own scanner: only `matches` and constants match. */
  decisionsOnly?: boolean;
  /** Gives a number from 0 up to 1 for each roll. Default: `Math.random`. */
  random?: () => number;
}

/** Why one entry is active or is not. */
export interface LoreOutcome<E extends LoreEntry = LoreEntry> {
  readonly entry: E;
  readonly active: boolean;
  /**
   * It is active on `sticky`, `constant`, `key`, `recursion`, `host` and `trigger`. It is not on `disabled`,
   * `delayed`, `cooldown`, `no_match`, `probability`, `no` and `unanswered`.
   */
  readonly why:
    | "sticky"
    | "constant"
    | "key"
    | "recursion"
    | "host"
    | "trigger"
    | "disabled"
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
  /** A regular expression that was not run, or a template past a limit. */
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

const optionsSchema = z.strictObject({
  entries: z.custom(Array.isArray, "expected an array of entries"),
  name: z.nullish(z.string()),
  scanDepth: z.nullish(z.int().check(z.gte(0))),
  recursiveScanning: z.nullish(z.boolean()),
  maxRecursionDepth: z.nullish(wholeNumber(0, 100)),
  matches: z.optional(z.array(z.union([idSchema, z.object({})], "expected an entry or its id"))),
  decisionsOnly: z.optional(z.boolean()),
  random: z.optional(functionSchema()),
  problems: z.optional(z.unknown()),
});

/** Finds the entries that are active this turn. No answer is a no. An invalid field throws at once. */
export function scanLorebook<E extends LoreEntry>(
  turn: Turn,
  options: ScanOptions<E>,
): Promise<ScannedLore<E>> {
  const access = accessTurn(turn);
  parseOptions(optionsSchema, options);
  const entries = [...options.entries];
  const items = toItems(entries, options.matches ?? []);
  return new Scan(access, options).run(items).then((active) => {
    return {
      active: active.map(({ index }) => entries[index] as E),
      texts: active.map(({ text }) => text ?? ""),
      outcomes: items.map(({ index, active, why, key, decision, problem }) => ({
        entry: entries[index] as E,
        active,
        why,
        key,
        decision,
        problem,
      })),
    };
  });
}

function toItems(entries: readonly LoreEntry[], matches: readonly (LoreEntry | string | number)[]): Item[] {
  const own = new Set(matches.length > 0 ? entries : []);
  // A vector store gives back copies, which only their id identifies.
  const matched = new Set<unknown>(
    matches.map((match) => {
      if (typeof match !== "object") return String(match);
      return own.has(match) ? match : String(match.id ?? "");
    }),
  );
  return entries.map((entry, index) => {
    const rule = ruleAt(entry, index);
    const matchedByHost = matched.size > 0 && (matched.has(entry) || matched.has(rule.id));
    return { rule, index, matchedByHost, active: false, why: "no_match", settled: false };
  });
}

function ruleAt(entry: LoreEntry, index: number): LoreRule {
  try {
    return toRule(entry);
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw optionError(`entries[${index}]${error.field && "."}${error.field}`, error.problem);
  }
}
