import { shortDigest } from "../hashing/short-digest";
import type { Diagnostics } from "./diagnostic";
import { checkNesting } from "./limits";
import { isCharacterMacro } from "./macros/names";
import { pairTokens } from "./pair";
import { parseCondition } from "./parse-condition";
import type { ParseState } from "./scanner";
import {
  type Block,
  type Branch,
  type Delimiters,
  type Dialect,
  type MacroNode,
  macroNode,
  type Node,
  splitNodes,
} from "./syntax";
import { matchAt, type Token, tokenize } from "./tokenize";

const REST_OF_LINE = /[ \t]*(?:\r?\n|$)/y;
const BLOCK_TAGS = new Set<Token["type"]>(["if", "elseIf", "else", "endIf"]);

export function parse(
  source: string,
  delimiters: Delimiters,
  dialect: Dialect,
  diagnostics: Diagnostics,
): Node[] {
  let seed: string | undefined;
  const state: ParseState = {
    diagnostics,
    delimiters,
    dialect,
    seed: () => (seed ??= shortDigest(source)),
    characterUses: 0,
    parseText: (text, offset, depth) =>
      /\{\{|</.test(text) ? new Parser(text, state, () => offset).nodes(depth) : [text],
  };
  return new Parser(source, state, (offset) => offset).nodes(0);
}

class Parser {
  readonly #source: string;
  readonly #state: ParseState;
  /** Where an offset lies in the whole template, which differs for the text inside quotes. */
  readonly #locate: (offset: number) => number;
  readonly #tokens: Token[];
  #next = 0;
  #at = 0;

  constructor(source: string, state: ParseState, locate: (offset: number) => number) {
    this.#source = source;
    this.#state = state;
    this.#locate = locate;
    this.#tokens = pairTokens(
      tokenize(source, state.delimiters, state.dialect),
      (severity, code, offset, message) => state.diagnostics.add(severity, code, locate(offset), message),
    );
  }

  /** Reads up to and including the token that ends what is open. */
  nodes(depth: number): Node[] {
    checkNesting(depth);
    const nodes: Node[] = [];
    for (;;) {
      const token = this.#advance(nodes);
      if (token?.type === "macro") nodes.push(this.#macro(token, [], this.#written(token), ""));
      else if (token?.type === "macroOpen") nodes.push(this.#macroWithArguments(token, depth + 1));
      else if (token?.type === "raw") nodes.push(token.text);
      else if (token?.type === "if") nodes.push(this.#block(token, depth + 1));
      else if (token?.type === "groupOpen") this.#group(token, nodes, depth + 1);
      else if (token?.type !== "comment") return withRecasing(nodes, depth);
    }
  }

  get #last(): Token {
    return this.#tokens[this.#next - 1] as Token;
  }

  #written({ start, end }: Token): string {
    return this.#source.slice(start, end);
  }

  /** Moves past the next token, adding the text before it to `nodes`. */
  #advance(nodes: Node[]): Token | undefined {
    const token = this.#tokens[this.#next++];
    const { length } = this.#source;
    const { start, end } = token ? this.#reach(token) : { start: length, end: length };
    if (start > this.#at) nodes.push(this.#source.slice(this.#at, start));
    this.#at = end;
    return token;
  }

  /** A block tag alone on its line takes the whole line. */
  #reach(token: Token): { start: number; end: number } {
    if (!BLOCK_TAGS.has(token.type)) return token;
    const source = this.#source;
    let { start } = token;
    while (source[start - 1] === " " || source[start - 1] === "\t") start--;
    const startsLine = start === 0 || source[start - 1] === "\n";
    return startsLine && matchAt(REST_OF_LINE, source, token.end)
      ? { start, end: REST_OF_LINE.lastIndex }
      : token;
  }

  #macro({ name, start }: Token & { name: string }, args: Node[][], open: string, close: string): MacroNode {
    const macro = macroNode(name, this.#state.dialect, this.#locate(start), args, open, close);
    if (isCharacterMacro(macro.key)) this.#state.characterUses++;
    return macro.key === "pick"
      ? { ...macro, seed: `${this.#state.seed()} ${macro.offset} ${start}` }
      : macro;
  }

  #macroWithArguments(token: Token & { name: string }, depth: number): MacroNode {
    const open = this.#written(token);
    const body = this.nodes(depth);
    let close = this.#written(this.#last);
    const tail = body.at(-1);
    // In `{{ setvar::a::1 }}` the last space is padding, as the first is.
    if (typeof tail === "string" && /^..\s/.test(open)) {
      body[body.length - 1] = tail.trimEnd();
      close = tail.slice(tail.trimEnd().length) + close;
    }
    return this.#macro(token, splitNodes(body, "::"), open, close);
  }

  #block(first: Token, depth: number): Block {
    const { diagnostics } = this.#state;
    const branches: Branch[] = [];
    let pastElse = false;
    for (let tag = first; tag.type !== "endIf"; tag = this.#last) {
      const offset = this.#locate(tag.start);
      if (pastElse)
        diagnostics.add("error", "dead_branch", offset, "This branch follows an else, so it never appears.");
      const condition = "conditionStart" in tag ? this.#condition(tag, depth) : undefined;
      const body = this.nodes(depth);
      if (!pastElse)
        branches.push({ condition, body, tag: this.#written(tag), offset, place: diagnostics.place(offset) });
      pastElse ||= !condition;
    }
    return { type: "block", branches };
  }

  #condition(
    { start, conditionStart, end }: Token & { conditionStart: number },
    depth: number,
  ): Branch["condition"] {
    const text = this.#source.slice(conditionStart, end - 2);
    const locate = (offset: number): number => this.#locate(conditionStart + offset);
    return parseCondition({ text, locate, state: this.#state }, this.#locate(start), depth);
  }

  #group(open: Token, nodes: Node[], depth: number): void {
    const before = this.#state.characterUses;
    const body = [this.#written(open), ...this.nodes(depth), this.#written(this.#last)];
    const lineBreak = this.#source[open.end] === "\r" ? "\r\n" : "\n";
    if (this.#state.characterUses > before) nodes.push({ type: "group", body, lineBreak });
    else for (const node of body) nodes.push(node);
  }
}

/** Makes one macro of each `uppercase` or `lowercase` and what lies before its end tag. */
function withRecasing(nodes: Node[], depth: number): Node[] {
  const keyOf = (node: Node | undefined): string =>
    typeof node === "object" && node.type === "macro" && node.args.length === 0 ? node.key : "";
  if (!nodes.some((node) => keyOf(node)[0] === "/")) return nodes;
  const result: Node[] = [];
  const open: number[] = [];
  for (const node of nodes) {
    const [key, at = -1] = [keyOf(node), open.at(-1)];
    if (key === "uppercase" || key === "lowercase") checkNesting(depth + open.push(result.length));
    if (at < 0 || key !== `/${keyOf(result[at])}`) result.push(node);
    else
      result[at] = {
        ...(result[open.pop() as number] as MacroNode),
        recases: true,
        args: [result.splice(at + 1)],
      };
  }
  return result;
}
