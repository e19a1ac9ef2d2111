import { cardField, deeper, type Frame, groupFrames, type TemplateContext, textMacro } from "./context";
import type { Environment } from "./environment";
import { evaluate } from "./evaluate";
import { Meter } from "./limits";
import { dynamicMacro } from "./macros";
import { Output } from "./output";
import type { Block, Group, MacroNode, Node } from "./syntax";
import { collapse } from "./values";

/** Work that pauses, handing out a `Wait`, where it reaches a statement that has not been asked yet. */
export type Steps<Wait, T> = Generator<Wait, T, void>;

export function finish<T>(steps: Steps<never, T>): T {
  return steps.next().value;
}

/** Turns nodes into text. It never waits itself, so the same code serves up-front and lazy asking. */
export class Renderer<Wait = never> {
  readonly context: TemplateContext;
  readonly environment: Environment<Wait>;
  readonly meter: Meter;
  readonly #frozen: Environment;
  #statements: Renderer | undefined;

  constructor(
    context: TemplateContext,
    environment: Environment<Wait>,
    frozen: Environment,
    meter = new Meter(),
  ) {
    this.context = context;
    this.environment = environment;
    this.meter = meter;
    this.#frozen = frozen;
  }

  get topFrame(): Frame {
    return { character: this.context.character, depth: 0 };
  }

  *text(nodes: readonly Node[], frame: Frame = this.topFrame): Steps<Wait, string> {
    const output = new Output(this.meter);
    yield* this.#write(nodes, frame, output);
    return output.toString();
  }

  /** The text of a statement or an option, which is the same throughout a turn. */
  statement(nodes: readonly Node[], frame: Frame = this.topFrame): string {
    const [first] = nodes;
    if (nodes.length === 1 && typeof first === "string") {
      this.meter.spendOn(first);
      return collapse(first);
    }
    this.#statements ??= new Renderer(this.context, this.#frozen, this.#frozen, this.meter);
    return collapse(finish(this.#statements.text(nodes, frame)));
  }

  *#write(nodes: readonly Node[], frame: Frame, output: Output): Steps<Wait, void> {
    this.meter.spend(nodes.length + 1);
    for (const node of nodes) {
      if (typeof node === "string") output.write(node);
      else if (node.type === "block") yield* this.#block(node, frame, output);
      else if (node.type === "group") yield* this.#group(node, frame, output);
      else if (!this.#builtIn(node, frame, output)) yield* this.#macro(node, frame, output);
    }
  }

  *#block({ branches }: Block, frame: Frame, output: Output): Steps<Wait, void> {
    for (const branch of branches) {
      const taken = !branch.condition || (yield* evaluate(branch.condition, this, frame));
      this.environment.trace?.(branch, taken);
      if (taken) return yield* this.#write(branch.body, frame, output);
    }
  }

  *#group({ body, lineBreak }: Group, frame: Frame, output: Output): Steps<Wait, void> {
    for (const [index, member] of groupFrames(this.context, frame).entries()) {
      if (index > 0) output.write(lineBreak);
      yield* this.#write(body, member, output);
    }
  }

  #isPlain({ key, args }: MacroNode): boolean {
    return args.length === 0 && !this.context.macros.has(key);
  }

  /** Most macros are names, which need no generator. */
  #builtIn(macro: MacroNode, frame: Frame, output: Output): boolean {
    if (!this.#isPlain(macro)) return false;
    const text = textMacro(macro.key, this.context, frame);
    if (text !== undefined) output.write(text);
    else if (macro.key === "trimstart") output.trimNext();
    else if (macro.key === "trimend") output.trimPrevious();
    else return false;
    return true;
  }

  *#macro(macro: MacroNode, frame: Frame, output: Output): Steps<Wait, void> {
    const field = this.#isPlain(macro) && cardField(macro.key, this.context, frame);
    if (field) return yield* this.#write(field, deeper(frame), output);
    const args: string[] = [];
    for (const nodes of macro.args) args.push(yield* this.text(nodes, frame));
    const value = dynamicMacro(macro, args, this.context, this.environment, this.meter);
    output.write(value ?? macro.open + args.join("::") + macro.close);
  }
}
