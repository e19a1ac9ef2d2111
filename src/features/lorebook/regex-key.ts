import QuickLRU from "quick-lru";
import { RE2JS } from "re2js";

const WITH_SLASHES = /^\/(.+)\/([dgimsuvy]*)$/s;
const MAX_LENGTH = 1_000;
const MAX_INSTRUCTIONS = 5_000;
/** Of instructions times characters, which is the most that RE2 can take. */
const MAX_SCAN_WORK = 50_000_000;
/** Compiling one instruction costs about as much as running it on this many characters. */
const COMPILING = 100;
/** Few, because each keeps the states that it has met. */
const MAX_KEPT = 128;
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|[a-z]+|./gis;
/** Escapes and classes whose letters are not the text's own. */
const OBSCURE = /\\[^\Wbsdw]|\[\^?\]|\[:/i;

let compiled: QuickLRU<string, RE2JS | string> | undefined;

interface Pattern {
  readonly source: string;
  readonly flags: string;
}

/** The regular expression that a key stands for, if it stands for one. */
export function patternOf(key: string, useRegex: boolean, caseSensitive: boolean): Pattern | undefined {
  const [, source, flags = ""] = (key[0] === "/" && WITH_SLASHES.exec(key)) || [];
  if (source) return { source, flags };
  return useRegex ? { source: key, flags: caseSensitive ? "" : "i" } : undefined;
}

/** Words that every match must hold, so that most patterns need not be run. It may miss some. */
export function requiredWords({ source }: Pattern): string[] {
  if (source.length > MAX_LENGTH || OBSCURE.test(source)) return [];
  const tokens = source.match(TOKEN) ?? [];
  const words: string[] = [];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    depth += Number(token === "(") - Number(token === ")");
    if (depth === 0 && token === "|") return [];
    const endsLoosely = /^[?*{]/.test(tokens[index + 1] ?? "");
    if (depth === 0 && /^[a-z]/i.test(token)) words.push(endsLoosely ? token.slice(0, -1) : token);
  }
  return words;
}

/** Runs the patterns of one scan. Lorebooks come from strangers, so it uses RE2, which never backtracks. */
export class PatternRunner {
  #work = 0;

  /** Whether the pattern matches, or why it was not run. */
  test({ source, flags }: Pattern, text: string): boolean | string {
    if (source.length > MAX_LENGTH) return `it is longer than ${MAX_LENGTH} characters`;
    const spent = "the scan's regular expressions have used up their allowance";
    if (this.#work >= MAX_SCAN_WORK) return spent;
    compiled ??= new QuickLRU({ maxSize: MAX_KEPT });
    const program = compiled.get(`${flags}/${source}`) ?? compile(source, flags);
    compiled.set(`${flags}/${source}`, program);
    if (typeof program === "string") {
      this.#work += MAX_INSTRUCTIONS * COMPILING;
      return program;
    }
    const work = program.programSize() * (text.length + COMPILING);
    if (this.#work + work > MAX_SCAN_WORK) return spent;
    this.#work += work;
    return program.test(text);
  }
}

function compile(source: string, flags: string): RE2JS | string {
  if (expandsTooFar(source)) return "its repeat counts are too large";
  const options =
    RE2JS.LOOKBEHINDS |
    (flags.includes("i") ? RE2JS.CASE_INSENSITIVE : 0) |
    (flags.includes("m") ? RE2JS.MULTILINE : 0) |
    (flags.includes("s") ? RE2JS.DOTALL : 0);
  try {
    const program = RE2JS.compile(RE2JS.translateRegExp(source), options);
    return program.programSize() > MAX_INSTRUCTIONS ? "its repeat counts are too large" : program;
  } catch {
    return "it is not valid, or uses a lookahead or a backreference";
  }
}

/** RE2 writes out each repeat while it compiles, so a pattern full of them must be refused before that. */
function expandsTooFar(source: string): boolean {
  const counts = [...source.matchAll(/[{,](\d+),?\}/g)].map(([, count]) => Number(count));
  return counts.reduce((sum, count) => sum + count, 0) > MAX_INSTRUCTIONS;
}
