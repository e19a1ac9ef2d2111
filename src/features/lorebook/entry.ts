import {
  FieldError,
  isBlank,
  readCount,
  readFields,
  readFlag,
  readNumber,
  readText,
  readWords,
} from "../fields";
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
  readonly selective?: boolean | null;
  /** A {@link SelectiveLogic}, or SillyTavern's number for it. Default: "and". */
  readonly selectiveLogic?: SelectiveLogic | (string & {}) | number | null;
  /** Default: false. */
  readonly caseSensitive?: boolean | null;
  /** Default: false, so "cat" matches "category". */
  readonly matchWholeWords?: boolean | null;
  /** Reads every key as a regular expression, without slashes. Default: false. */
  readonly useRegex?: boolean | null;
  /** Needs no key. Default: false. */
  readonly constant?: boolean | null;
  /** Default: true. */
  readonly enabled?: boolean | null;
  /** The chance in percent that it may activate in a turn. Default: 100. */
  readonly probability?: number | null;
  /** How many messages its keys see. 0, or more than 200, is 200. Default: the scan's. */
  readonly scanDepth?: number | null;
  /** How many further turns it stays active. */
  readonly sticky?: number | null;
  /** How many turns after that it cannot activate. */
  readonly cooldown?: number | null;
  /** For how many of the chat's first turns it cannot activate. */
  readonly delay?: number | null;
  /** Lower comes first, in the result and in the statement budget. Default: 100. */
  readonly order?: number | null;
  /** `require`: a match counts only on a yes. `trigger`: a yes activates it without a match. Else it is off. */
  readonly decisionMode?: "off" | "require" | "trigger" | (string & {}) | null;
  /** With macros. Only its first 500 characters are read, and a blank one switches the mode off. */
  readonly decisionStatement?: string | null;
  /** Its content activates no other entry. */
  readonly preventRecursion?: boolean | null;
  /** No other entry's content activates it. */
  readonly excludeRecursion?: boolean | null;
  /** It can activate only in a recursive round. */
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

/** Throws a `FieldError` for a value that it cannot read. */
export function toRule(given: unknown): LoreRule {
  const entry = readFields(given, "");
  const statement = readText(entry.decisionStatement, "decisionStatement")?.trim() ?? "";
  return {
    id: readText(entry.id, "id") || undefined,
    content: readText(entry.content, "content") ?? "",
    keys: readWords(entry.keys, "keys"),
    secondaryKeys: readWords(entry.secondaryKeys, "secondaryKeys"),
    selective: readFlag(entry.selective, "selective") === true,
    selectiveLogic: readLogic(entry.selectiveLogic),
    caseSensitive: readFlag(entry.caseSensitive, "caseSensitive") === true,
    matchWholeWords: readFlag(entry.matchWholeWords, "matchWholeWords") === true,
    useRegex: readFlag(entry.useRegex, "useRegex") === true,
    constant: readFlag(entry.constant, "constant") === true,
    enabled: readFlag(entry.enabled, "enabled") !== false,
    probability: readPercent(entry.probability),
    scanDepth: readCount(entry.scanDepth, "scanDepth"),
    sticky: readCount(entry.sticky, "sticky") ?? 0,
    cooldown: readCount(entry.cooldown, "cooldown") ?? 0,
    delay: readCount(entry.delay, "delay") ?? 0,
    order: readNumber(entry.order, "order") ?? 100,
    decisionMode: statement ? readMode(entry.decisionMode) : "off",
    decisionStatement: head(statement, MAX_STATEMENT_LENGTH),
    preventRecursion: readFlag(entry.preventRecursion, "preventRecursion") === true,
    excludeRecursion: readFlag(entry.excludeRecursion, "excludeRecursion") === true,
    delayUntilRecursion: readFlag(entry.delayUntilRecursion, "delayUntilRecursion") === true,
  };
}

export function readMode(value: unknown): LoreRule["decisionMode"] {
  const mode = typeof value === "string" && value.trim().toLowerCase();
  return mode === "require" || mode === "trigger" ? mode : "off";
}

function readLogic(value: unknown): SelectiveLogic {
  if (isBlank(value)) return "and";
  const logic = LOGICS.get(readText(value, "selectiveLogic")?.trim().toLowerCase() ?? "");
  if (!logic) throw new FieldError("selectiveLogic", "expected and, or, and_all, not or not_all");
  return logic;
}

function readPercent(value: unknown): number {
  const percent = readNumber(value, "probability") ?? 100;
  if (percent < 0 || percent > 100) throw new FieldError("probability", "expected 0 to 100");
  return percent;
}
