import * as z from "zod/mini";
import { parseOptions } from "../validation/parse";
import { type CompileOptions, compile, isTemplate, NODES, type Template } from "./compile";
import { byPlace, type Diagnostic, type DiagnosticCode, Diagnostics } from "./diagnostic";
import { isBuiltIn, unknownMacro } from "./macros/names";
import type { Block, Condition, Decision, MacroNode, Node, Operand, StatementKind, Test } from "./syntax";
import { collapse } from "./values";
import { concernsSafety, NAME, wordingFaults } from "./wording";

export interface LintOptions extends CompileOptions {
  /** The variables and macros that you pass to the turn, or that another template sets. Default: none. */
  names?: readonly string[];
}

const SAFETY =
  "Consent, content warnings and safety rules must not depend on a decision, which can be wrong or missing. Move them out of this block.";
const NO_DEFAULT =
  "This block has no else, so a missing answer gives nothing here. Add a safe default, or an empty else if nothing is safe.";
const NO_OPTIONS =
  'This choice is compared with no option in this template. Unless another does so, it is never asked: add == "option".';

/**
 * A template's diagnostics, and advice on its decisions: wording that models answer badly, safety text behind a
 * decision, and blocks with no default. The wording rules know English only.
 */
export function lint(template: string | Template, options: LintOptions = {}): Diagnostic[] {
  const { names, ...compiling } = options;
  const known = parseOptions(z.optional(z.array(z.string())), names, "names") ?? [];
  const compiled = isTemplate(template) ? template : compile(template, compiling);
  return [...compiled.diagnostics, ...new Linter(compiled.source, known).run(compiled[NODES])].sort(byPlace);
}

class Linter {
  readonly #diagnostics: Diagnostics;
  readonly #worded = new Set<string>();
  readonly #unsafe = new Set<number>();
  /** By subject: where it first stands, until it is given an option. */
  readonly #choices = new Map<string, number | "has options">();

  /** In lower case. */
  readonly #names: Set<string>;
  /** The first use of each macro that is not built in. */
  readonly #unknown = new Map<string, MacroNode>();

  constructor(source: string, names: readonly string[]) {
    this.#names = new Set(names.map((name) => name.toLowerCase()));
    this.#diagnostics = new Diagnostics(source);
  }

  run(nodes: readonly Node[]): Diagnostic[] {
    this.#walk(nodes, undefined);
    for (const offset of this.#choices.values())
      if (offset !== "has options") this.#warn("no_options", offset, NO_OPTIONS);
    for (const offset of this.#unsafe) this.#warn("safety", offset, SAFETY);
    for (const [key, { name, offset }] of this.#unknown)
      if (!this.#names.has(key)) this.#warn("unknown_macro", offset, unknownMacro(name));
    return this.#diagnostics.list();
  }

  /** `gate` is the offset of the nearest tag that makes these nodes depend on a decision. */
  #walk(nodes: readonly Node[], gate: number | undefined): void {
    for (const node of nodes) {
      if (typeof node === "string") this.#checkSafety(node, gate);
      else if (node.type === "block") this.#block(node, gate);
      else if (node.type === "group") this.#walk(node.body, gate);
      else this.#macro(node, gate);
    }
  }

  #macro(macro: MacroNode, gate: number | undefined): void {
    const [name] = macro.args[0] ?? [];
    if (/^(?:set|add|addnum|inc|dec)var$/.test(macro.key) && typeof name === "string")
      this.#names.add(name.trim().toLowerCase());
    if (!this.#unknown.has(macro.key) && !isBuiltIn(macro)) this.#unknown.set(macro.key, macro);
    this.#walk(macro.args.flat(), gate);
  }

  #block({ branches }: Block, outerGate: number | undefined): void {
    let gate = outerGate;
    for (const { condition, body, offset } of branches) {
      const decisions = testsOf(condition).flatMap((test) => this.#decisionsOf(test));
      if (decisions.length > 0) gate = offset;
      for (const decision of decisions) this.#decision(decision, offset);
      this.#walk(body, gate);
    }
    const [first] = branches;
    if (first && gate !== outerGate && branches.at(-1)?.condition)
      this.#warn("no_default", first.offset, NO_DEFAULT);
  }

  #decisionsOf({ left, comparison }: Test): Decision[] {
    const offers = comparison?.operator === "==" || comparison?.operator === "!=";
    const sides = [
      [left, comparison?.right],
      [comparison?.right, left],
    ];
    return sides.flatMap(([operand, other]) => {
      if (operand?.type !== "decision") return [];
      if (operand.kind === "choice") this.#noteChoice(operand, offers && mayBeOption(other));
      return [operand];
    });
  }

  #noteChoice({ statement, offset }: Decision, hasOption: boolean): void {
    const subject = asWritten(statement);
    this.#choices.set(subject, hasOption ? "has options" : (this.#choices.get(subject) ?? offset));
  }

  #decision({ kind, statement, modifiers, offset }: Decision, gate: number): void {
    this.#checkSafety(asWritten(statement), gate);
    this.#checkWording(kind, statement, offset);
    if (modifiers.latch) this.#checkWording("yesNo", modifiers.latch.statement, offset);
  }

  #checkWording(kind: StatementKind, statement: readonly Node[], offset: number): void {
    const identity = kind + asWritten(statement);
    if (this.#worded.has(identity)) return;
    this.#worded.add(identity);
    const text = collapse(statement.map((node) => (typeof node === "string" ? node : NAME)).join(""));
    for (const { code, message } of wordingFaults(kind, text)) this.#warn(code, offset, message);
  }

  #checkSafety(text: string, gate: number | undefined): void {
    if (gate !== undefined && concernsSafety(text)) this.#unsafe.add(gate);
  }

  #warn(code: DiagnosticCode, offset: number, message: string): void {
    this.#diagnostics.add("warning", code, offset, message);
  }
}

function testsOf(condition: Condition | undefined): Test[] {
  if (!condition) return [];
  if (condition.type === "test") return [condition];
  return condition.type === "not" ? testsOf(condition.term) : condition.terms.flatMap(testsOf);
}

function mayBeOption(operand: Operand | undefined): boolean {
  return operand?.type === "word" || (operand?.type === "text" && operand.literal === true);
}

function asWritten(nodes: readonly Node[]): string {
  return collapse(
    nodes
      .map((node) => (typeof node === "string" ? node : `{{${node.type === "macro" ? node.key : ""}}}`))
      .join(""),
  );
}
