import type { ChoiceOption } from "../questions/question";
import { type Frame, groupFrames, type TemplateContext } from "./context";
import type { Place } from "./diagnostic";
import type { Environment } from "./environment";
import { evaluate, finish, isChoice, lookUp } from "./evaluate";
import type { Meter } from "./limits";
import { included, nestedTemplate } from "./macros/nested";
import { Renderer } from "./render";
import type {
  Block,
  Condition,
  Decision,
  MacroNode,
  Modifiers,
  Node,
  Operand,
  StatementKind,
  Test,
} from "./syntax";

/** One place where a statement can matter. */
export interface Use {
  readonly kind: StatementKind;
  readonly statement: string;
  readonly modifiers: Modifiers;
  /** What a choice is compared with here. */
  readonly option?: ChoiceOption;
  /** Whether other conditions decide if rendering gets this far. */
  readonly nested: boolean;
  /** Set where its `media_within` finds none, so that this use has no need of the model. */
  readonly lacksMedia?: boolean;
  readonly place?: Place;
}

/** A plan keeps each use, so one costs more than a step of rendering. */
const STEPS_PER_USE = 10;

/** The statements that can matter, in order. It writes no variable. */
export function plan(
  sections: readonly (readonly Node[])[],
  context: TemplateContext,
  frozen: Environment,
  meter?: Meter,
): Use[] {
  return new Planner(context, frozen, meter).plan(sections);
}

export function isWithoutMedia(media: Modifiers["media"], { chat }: TemplateContext): boolean {
  return media?.within !== undefined && !chat.has({ ...media, within: media.within });
}

class Planner {
  readonly #uses: Use[] = [];
  readonly #frozen: Renderer;
  /** Renders with no variables, host functions or decisions, and notes when one was wanted. */
  readonly #probe: Renderer;
  #unknown = false;

  constructor(context: TemplateContext, frozen: Environment, meter: Meter | undefined) {
    const touch = (): undefined => {
      this.#unknown = true;
    };
    this.#frozen = new Renderer(context, frozen, frozen, meter);
    const blind = { variables: { get: touch, set: touch }, call: touch, decide: touch };
    this.#probe = new Renderer(context, blind, frozen, this.#frozen.meter);
  }

  plan(sections: readonly (readonly Node[])[]): Use[] {
    for (const nodes of sections) this.#walk(nodes, this.#frozen.topFrame, false);
    return this.#uses;
  }

  #walk(nodes: readonly Node[], frame: Frame, nested: boolean): void {
    const { context, meter } = this.#frozen;
    meter.spend(nodes.length + 1);
    for (const node of nodes) {
      if (typeof node === "string") continue;
      if (node.type === "block") this.#block(node, frame, nested);
      else if (node.type === "macro") this.#macro(node, frame, nested);
      else
        for (const member of groupFrames(context, frame, node.member)) this.#walk(node.body, member, nested);
    }
  }

  #macro(macro: MacroNode, frame: Frame, nested: boolean): void {
    const { context, environment } = this.#frozen;
    const { key, args } = macro;
    const written = (): string[] => args.map((nodes) => finish(this.#frozen.text(nodes, frame)));
    const inner = context.macros.has(key)
      ? key === "include" && included(macro, written(), context, frame, environment)
      : args.length === 0 && nestedTemplate(macro, context, frame);
    if (inner) this.#walk(inner.nodes, inner.frame, nested);
    // Only one option of a draw is reached.
    for (const nodes of args) this.#walk(nodes, frame, nested || key === "random" || key === "pick");
  }

  #block({ branches }: Block, frame: Frame, nested: boolean): void {
    let uncertain = nested;
    for (const { condition, body } of branches) {
      const known = condition ? this.#condition(condition, frame, uncertain) : true;
      uncertain ||= known === undefined;
      if (known !== false) this.#walk(body, frame, uncertain);
      if (known) return;
    }
  }

  /** The condition's value if it is known now, in which case none of its statements matter. */
  #condition(condition: Condition, frame: Frame, nested: boolean): boolean | undefined {
    this.#frozen.meter.spend(1);
    if (condition.type === "test") return this.#test(condition, frame, nested);
    if (condition.type === "not") {
      const known = this.#condition(condition.term, frame, nested);
      return known === undefined ? undefined : !known;
    }
    const decisive = condition.type === "or";
    const before = this.#uses.length;
    let result: boolean | undefined = !decisive;
    for (const term of condition.terms) {
      const known = this.#condition(term, frame, nested);
      if (known === undefined) result = undefined;
      if (known !== decisive) continue;
      this.#uses.length = before;
      return decisive;
    }
    return result;
  }

  #test(test: Test, frame: Frame, nested: boolean): boolean | undefined {
    const { left, comparison } = test;
    const right = comparison?.right;
    if (left.type !== "decision" && right?.type !== "decision") {
      this.#unknown = false;
      const value = finish(evaluate(test, this.#probe, frame));
      if (!this.#unknown) return value;
    }
    const offers = comparison?.operator === "==" || comparison?.operator === "!=";
    this.#operand(left, offers ? right : undefined, frame, nested);
    if (right) this.#operand(right, offers ? left : undefined, frame, nested);
    return undefined;
  }

  #operand(operand: Operand, other: Operand | undefined, frame: Frame, nested: boolean): void {
    if (operand.type === "text") this.#walk(operand.nodes, frame, nested);
    if (operand.type !== "decision") return;
    this.#frozen.meter.spend(STEPS_PER_USE);
    const statement = this.#frozen.statement(operand.statement, frame);
    if (!statement) return;
    const option = other && isChoice(operand) ? this.#option(other, frame) : undefined;
    const { kind, place } = operand;
    const modifiers = this.#modifiers(operand, frame);
    const lacksMedia = isWithoutMedia(modifiers.media, this.#frozen.context);
    this.#uses.push({ kind, statement, modifiers, option, nested, lacksMedia, place });
  }

  #option(operand: Operand, frame: Frame): ChoiceOption | undefined {
    const frozen = this.#frozen;
    if (operand.type === "word")
      return finish(lookUp(operand, frozen, frame)) === undefined
        ? { name: frozen.statement([operand.text]) }
        : undefined;
    if (operand.type !== "text" || !operand.literal) return undefined;
    const name = frozen.statement(operand.nodes, frame);
    const description = operand.description && frozen.statement(operand.description, frame);
    return name ? { name, ...(description && { description }) } : undefined;
  }

  #modifiers({ modifiers }: Decision, frame: Frame): Modifiers {
    const { latch } = modifiers;
    if (!latch) return modifiers as Omit<Modifiers, "latch">;
    const statement = this.#frozen.statement(latch.statement, frame);
    return { ...modifiers, latch: statement ? { ...latch, statement } : undefined };
  }
}
