import * as z from "zod/mini";
import * as lenient from "../../validation/lenient";
import { parseOptions } from "../../validation/parse";
import { head } from "../text";

/**
 * What the secondary keys must do. `and` and `or`: one of them matches. `and_all`: all do. `not`: none does.
 * `not_all`: one does not.
 */
export type SelectiveLogic = "and" | "or" | "and_all" | "not" | "not_all";

/** One entry of a lorebook. Other fields are ignored, and `null` counts as left out. */
export interface LoreEntry {
  /** What its timers are kept under. Without one, editing the entry resets them. */
  readonly id?: string | number | null;
  /** A template, which may hold decisions of its own. */
  readonly content?: string | null;
  /** One must occur in the scanned messages. `/pattern/flags` is a regular expression. */
  readonly keys?: readonly string[] | null;
  /** Checked as well, if `selective` is set. */
  readonly secondaryKeys?: readonly string[] | null;
  /** Whether `secondaryKeys` are checked too, as `selectiveLogic` says. Default: false. */
  readonly selective?: boolean | null;
  /** A {@link SelectiveLogic}, or SillyTavern's number for it. Default: "and". */
  readonly selectiveLogic?: SelectiveLogic | (string & {}) | number | null;
  /** Whether keys must match in letter case. Default: false. */
  readonly caseSensitive?: boolean | null;
  /** Whether keys match only whole words. Default: false, so "cat" matches "category". */
  readonly matchWholeWords?: boolean | null;
  /** Reads every key as a regular expression, without slashes. Default: false. */
  readonly useRegex?: boolean | null;
  /** Counts as matched in every turn, without a key. Default: false. */
  readonly constant?: boolean | null;
  /** `false` keeps the entry from ever activating. Default: true. */
  readonly enabled?: boolean | null;
  /** The chance in percent that it may activate in a turn. Default: 100. */
  readonly probability?: number | null;
  /** How many messages its keys see. 0, or more than 200, is 200. Default: the scan's. */
  readonly scanDepth?: number | null;
  /** How many further turns it stays active once activated. Default: 0. */
  readonly sticky?: number | null;
  /** For how many turns it cannot activate again, after any `sticky` ones. Default: 0. */
  readonly cooldown?: number | null;
  /** For how many of the chat's first turns it cannot activate. Default: 0. */
  readonly delay?: number | null;
  /** Lower comes first, in the result and in the statement budget. Default: 100. */
  readonly order?: number | null;
  /** "require": a match also needs a yes. "trigger": a yes activates it without a match. Default: "off". */
  readonly decisionMode?: "off" | "require" | "trigger" | (string & {}) | null;
  /** The yes/no statement for `decisionMode`, cut at 500 characters. No answer is a no; blank is "off". */
  readonly decisionStatement?: string | null;
  /** Its content activates no other entry in `recursiveScanning`. Default: false. */
  readonly preventRecursion?: boolean | null;
  /** No other entry's content activates it in `recursiveScanning`. Default: false. */
  readonly excludeRecursion?: boolean | null;
  /** It can activate only in a round of `recursiveScanning`. Default: false. */
  readonly delayUntilRecursion?: boolean | null;
}

type Filled = { readonly [Field in keyof LoreEntry]-?: NonNullable<LoreEntry[Field]> };

/** An entry with every field read, and the defaults filled in. */
export interface LoreRule extends Omit<Filled, "id" | "scanDepth"> {
  readonly id: string | undefined;
  readonly scanDepth: number | undefined;
  readonly selectiveLogic: SelectiveLogic;
  readonly decisionMode: "off" | "require" | "trigger";
}

const MAX_STATEMENT_LENGTH = 500;
const LOGICS = new Map<string, SelectiveLogic>([
  ["and", "and"],
  ["or", "or"],
  ["and_all", "and_all"],
  ["not", "not"],
  ["not_all", "not_all"],
  ["and_any", "and"],
  ["not_any", "not"],
  ["0", "and"],
  ["1", "not_all"],
  ["2", "not"],
  ["3", "and_all"],
]);

const { words } = lenient;
const flag = z._default(lenient.flag, false);
const count = z._default(lenient.count, 0);

export const entryShape = {
  id: lenient.text,
  content: z._default(lenient.text, ""),
  keys: words,
  secondaryKeys: words,
  selective: flag,
  selectiveLogic: z._default(lenient.oneOf(LOGICS, "expected and, or, and_all, not or not_all"), "and"),
  caseSensitive: flag,
  matchWholeWords: flag,
  useRegex: flag,
  constant: flag,
  enabled: z._default(lenient.flag, true),
  probability: z._default(
    lenient.number(z.refine((percent) => percent >= 0 && percent <= 100, "expected 0 to 100")),
    100,
  ),
  scanDepth: lenient.count,
  sticky: count,
  cooldown: count,
  delay: count,
  order: z._default(lenient.number(), 100),
  decisionMode: z.optional(z.unknown()),
  decisionStatement: z._default(lenient.name, ""),
  preventRecursion: flag,
  excludeRecursion: flag,
  delayUntilRecursion: flag,
};

export function toRule<Entry extends z.infer<z.ZodMiniObject<typeof entryShape>>>(
  entry: Entry,
): Entry & LoreRule {
  const { id, scanDepth, decisionMode, decisionStatement } = entry;
  return {
    ...entry,
    id: id || undefined,
    scanDepth,
    decisionMode: decisionStatement ? readMode(decisionMode) : "off",
    decisionStatement: head(decisionStatement, MAX_STATEMENT_LENGTH),
  };
}

export function readMode(value: unknown): LoreRule["decisionMode"] {
  const mode = typeof value === "string" && value.trim().toLowerCase();
  return mode === "require" || mode === "trigger" ? mode : "off";
}

const ruleSchema = lenient.mapped(lenient.object(entryShape), toRule);
const FIELDS = Object.keys(entryShape) as (keyof LoreEntry)[];
const lastRead = new WeakMap<LoreEntry, { values: unknown[]; rule: LoreRule }>();

/** An entry is read again only once a field of it has changed, since reading takes ten times as long as scanning. */
export function ruleOf(entry: LoreEntry, index: number): LoreRule {
  if (!lenient.isFields(entry)) return parseOptions(ruleSchema, entry, `entries[${index}]`);
  const values = FIELDS.map((field) =>
    Array.isArray(entry[field]) ? entry[field].join("\0") : entry[field],
  );
  const last = lastRead.get(entry);
  if (last?.values.every((value, at) => value === values[at])) return last.rule;
  const read = parseOptions(ruleSchema, entry, `entries[${index}]`);
  // Rules that all have one shape are scanned twice as fast.
  const rule = Object.fromEntries(FIELDS.map((field) => [field, read[field]])) as unknown as LoreRule;
  lastRead.set(entry, { values, rule });
  return rule;
}
