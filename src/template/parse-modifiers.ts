import { OPERATOR, type Scanner } from "./scanner";
import {
  type Latch,
  type MediaGate,
  type Modifiers,
  mergeModifiers,
  type Node,
  PRIORITY,
  type StatementKind,
} from "./syntax";
import { isBlank } from "./values";

const MAX_COUNT = 1_000;

const NAME = /(?:,\s*)?([a-z_][\w-]*)\s*[:：]/iy;
// A macro is no valid value, but it must be skipped whole.
const VALUE =
  /\{\{[^{}]*\}\}|<<[^<>]*>>|(?![a-z_][\w-]*\s*:(?!\s*(?:and|or|restrict|extend)\b))[^\s&|()=!<>:,]+/iy;
const SUFFIX = /:\s*(\w*)/y;
const STRAY_WORD = /(?<=\s)(?!(?:and|or)\s)[\w.-]+(?=[\s)&|]|$)/iy;
const EXTENDS = new Map([
  ["and", false],
  ["restrict", false],
  ["or", true],
  ["extend", true],
]);

const MEDIA = new Map<string | undefined, readonly [field: keyof MediaGate, least: number, most: number]>([
  ["media_within", ["within", 1, 50]],
  ["pictures", ["pictures", 0, 3]],
  ["clips", ["clips", 0, 1]],
]);
export const MEDIA_NOT_SENT =
  "Pictures and clips are not sent to models yet, so the statement is judged on the text alone.";

type Written = Modifiers<readonly Node[]>;

/** Reads what follows a statement's closing quote. What cannot be used is skipped, with a warning. */
export function readModifiers(scanner: Scanner, kind: StatementKind, depth: number): Written {
  let modifiers: Written = {};
  let joins: boolean | undefined;
  const from = scanner.skipSpaces();
  while (!scanner.peek(OPERATOR)) {
    const start = scanner.at;
    const name = scanner.take(NAME)?.[1]?.toLowerCase();
    if (!name && !scanner.take(STRAY_WORD)) break;
    const value = name ? (scanner.quoted(depth) ?? scanner.take(VALUE)?.[0] ?? "") : "";
    const read = toModifier(name, value, kind);
    if (typeof read === "string")
      scanner.warn("ignored_modifier", start, `This modifier is ignored: ${read}.`);
    else modifiers = mergeModifiers(modifiers, read);
    const suffix = readSuffix(scanner);
    joins ??= suffix;
  }
  const { latch, media } = modifiers;
  if (media?.within || media?.pictures || media?.clips) scanner.warn("media_not_sent", from, MEDIA_NOT_SENT);
  return latch && joins !== undefined ? { ...modifiers, latch: { ...latch, extends: joins } } : modifiers;
}

function readSuffix(scanner: Scanner): boolean | undefined {
  const suffix = scanner.take(SUFFIX);
  const joins = EXTENDS.get(suffix?.[1]?.toLowerCase() ?? "");
  if (suffix && joins === undefined)
    scanner.warn(
      "ignored_modifier",
      suffix.index,
      "This suffix is ignored: use :and, :restrict, :or or :extend.",
    );
  return joins;
}

/** The modifier, or what is wrong with it. */
function toModifier(name: string | undefined, value: string | Node[], kind: StatementKind): Written | string {
  if (name === "until" || name === "while") return toLatch(name, value, kind);
  const text = [value].flat().join("").trim().toLowerCase();
  const [field, least = 0, most = 0] = MEDIA.get(name) ?? [];
  if (field)
    return /^\d+$/.test(text)
      ? { media: { [field]: Math.max(least, Math.min(Number(text), most)) } }
      : `${name} takes a whole number`;
  if (name === "priority") {
    return Object.hasOwn(PRIORITY, text)
      ? { priority: PRIORITY[text as keyof typeof PRIORITY] }
      : "priority is high, medium or low";
  }
  if (name !== "sticky" && name !== "cooldown" && name !== "every")
    return "write sticky:, cooldown:, every:, priority:, until:, while: or media_within:";
  return /^0*[1-9]\d*$/.test(text)
    ? { [name]: Math.min(Number(text), MAX_COUNT) }
    : `${name} takes a whole number of turns, from 1`;
}

function toLatch(word: Latch["word"], statement: string | Node[], kind: StatementKind): Written | string {
  if (kind === "choice") return `${word} is for yes/no statements only`;
  if (typeof statement === "string" || isBlank(statement)) return `${word} takes a statement in quotes`;
  return { latch: { word, statement, extends: word === "while" } };
}
