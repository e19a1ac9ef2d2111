import * as z from "zod/mini";
import * as lenient from "../../validation/lenient";
import { parseOptions } from "../../validation/parse";
import { head } from "../text";

/**
 * What the secondary keys must do. `and` and `or`: one of them matches. `and_all`: all do. `not`: none does.
 * `not_all`: one does not.
 */
export type SelectiveLogic = "and" | "or" | "and_all" | "not" | "not_all";

/** Whether a filter lists whom an entry is for, whom it is not for, or is off. Default: "include". */
export type FilterMode = "include" | "exclude" | "any";

/** Beside the card, the example dialogue or the author's note; inside the chat; or at an `{{outlet}}`. */
export type Placement =
  "before" | "after" | "beforeExamples" | "afterExamples" | "beforeNote" | "afterNote" | "depth" | "outlet";

/** One entry of a lorebook. Other fields are ignored, and `null` counts as left out. */
export interface LoreEntry {
  /** With one, its timers outlast an edit of its keys or of its content. */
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
  /** It can activate only in a round of `recursiveScanning`; with a number, after those of lower ones. */
  readonly delayUntilRecursion?: boolean | number | null;
  /** Its statement is no, unasked, without a picture or clip in this many of the newest messages, 1 to 50. */
  readonly decisionMediaWithin?: number | null;
  /** Above 0, `decisionMediaWithin` counts only pictures. None is sent to a model yet. */
  readonly decisionPictures?: number | null;
  /** How often it may activate in a chat, not counting sticky turns. Default: 0, which is without limit. */
  readonly ephemeral?: number | null;
  /** Only one entry of a group is active. In SillyTavern's dialect, several names may stand between commas. */
  readonly group?: string | null;
  /** Its share of the draw within its group. Default: 100. */
  readonly groupWeight?: number | null;
  /** It wins its group without a draw; of several, the one with the highest `order`. Default: false. */
  readonly groupOverride?: boolean | null;
  /** It leaves its group's draw if another member matched more keys. Default: false. */
  readonly useGroupScoring?: boolean | null;
  /** It is neither counted nor kept out by the book's budget. Default: false. */
  readonly ignoreBudget?: boolean | null;
  /** Also searched for its keys: "persona", or fields of the responder's card, such as "description". */
  readonly additionalMatchingSources?: readonly string[] | null;
  /** Characters, by id, name or avatar, that it is for or not for. */
  readonly characterFilterIds?: readonly string[] | null;
  readonly characterFilterMode?: FilterMode | (string & {}) | null;
  /** Tags of the responder's card. */
  readonly characterTagFilters?: readonly string[] | null;
  readonly characterTagFilterMode?: FilterMode | (string & {}) | null;
  /** Values of the turn's `generation`. */
  readonly generationTriggerFilters?: readonly string[] | null;
  readonly generationTriggerFilterMode?: FilterMode | (string & {}) | null;
  /** Where `renderPreset()` puts its text. Default: "before", which is before the card. */
  readonly placement?: Placement | (string & {}) | null;
  /** For the placement "depth": how many messages before the end of the chat. Default: 4. */
  readonly depth?: number | null;
  /** For the placement "depth". Default: "system". */
  readonly role?: string | number | null;
  /** For the placement "outlet": it appears at `{{outlet::name}}`. */
  readonly outletName?: string | null;
}

type Filled = { readonly [Field in keyof LoreEntry]-?: NonNullable<LoreEntry[Field]> };

/** An entry with every field read, and the defaults filled in. */
export interface LoreRule
  extends Omit<Filled, "id" | "scanDepth" | "placement" | "depth" | "role" | "outletName"> {
  readonly id: string | undefined;
  readonly scanDepth: number | undefined;
  readonly selectiveLogic: SelectiveLogic;
  readonly decisionMode: "off" | "require" | "trigger";
  readonly delayUntilRecursion: number;
  readonly characterFilterMode: FilterMode;
  readonly characterTagFilterMode: FilterMode;
  readonly generationTriggerFilterMode: FilterMode;
}

export const MAX_STATEMENT_LENGTH = 500;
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

const filterMode = z._default(
  lenient.oneOf(
    new Map((["include", "exclude", "any"] as const).map((mode) => [mode as string, mode])),
    "expected include, exclude or any",
  ),
  "include",
);
const upTo = (most: number): z.ZodMiniType<number> => lenient.mapped(count, (given) => Math.min(given, most));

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
  delayUntilRecursion: z.union([count, lenient.mapped(flag, Number)], "expected true, false or a level"),
  decisionMediaWithin: upTo(50),
  decisionPictures: upTo(3),
  ephemeral: count,
  group: z._default(lenient.name, ""),
  groupWeight: z._default(lenient.number(z.gte(0)), 100),
  groupOverride: flag,
  useGroupScoring: flag,
  ignoreBudget: flag,
  additionalMatchingSources: words,
  characterFilterIds: words,
  characterFilterMode: filterMode,
  characterTagFilters: words,
  characterTagFilterMode: filterMode,
  generationTriggerFilters: words,
  generationTriggerFilterMode: filterMode,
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
const FIELDS = Object.keys(entryShape) as (keyof typeof entryShape)[];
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
