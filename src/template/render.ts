import { cardField, deeper, type Frame, groupFrames, TEXT_MACROS, type TemplateContext } from "./context";
import type { Environment } from "./environment";
import { evaluate, finish, type Steps } from "./evaluate";
import { Meter } from "./limits";
import { dynamicMacro } from "./macros";
import { Output } from "./output";
import type { Block, Group, MacroNode, Node } from "./syntax";
import { collapse } from "./values";

/** Turns nodes into text. It never waits itself, so the same code serves up-front and lazy asking. */
export class Renderer<Wait = never> {
  readonly context: TemplateContext;
  readonly environment: Environment<Wait>;
  readonly meter: Meter;
  readonly #frozen: Environment;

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

  *text(nodes: readonly Node[], frame: Frame): Steps<Wait, string> {
    const output = new Output(this.meter);
    yield* this.#write(nodes, frame, output);
    return output.toString();
  }

  /** A whole template's text, trimmed. */
  *template(nodes: readonly Node[]): Steps<Wait, string> {
    const output = new Output(this.meter);
    output.trimNext();
    yield* this.#write(nodes, this.topFrame, output);
    output.trimPrevious();
    return output.toString();
  }

  /** The text of a statement or an option, which is the same throughout a turn. */
  statement(nodes: readonly Node[], frame: Frame = this.topFrame): string {
    const frozen = new Renderer(this.context, this.#frozen, this.#frozen, this.meter);
    return collapse(finish(frozen.text(nodes, frame)));
  }

  *#write(nodes: readonly Node[], frame: Frame, output: Output): Steps<Wait, void> {
    this.meter.spend(nodes.length + 1);
    for (const node of nodes) {
      if (typeof node === "string") output.write(node);
      else if (node.type === "group") yield* this.#group(node, frame, output);
      else if (node.type === "macro") yield* this.#macro(node, frame, output);
      else yield* this.#write(yield* this.#pick(node, frame), frame, output);
    }
  }

  /** The body of the branch that wins. */
  *#pick({ branches }: Block, frame: Frame): Steps<Wait, readonly Node[]> {
    for (const branch of branches) {
      const taken = !branch.condition || (yield* evaluate(branch.condition, this, frame));
      this.environment.trace?.(branch, taken);
      if (taken) return branch.body;
    }
    return [];
  }

  *#group({ body, lineBreak }: Group, frame: Frame, output: Output): Steps<Wait, void> {
    for (const [index, member] of groupFrames(this.context, frame).entries()) {
      if (index > 0) output.write(lineBreak);
      yield* this.#write(body, member, output);
    }
  }

  *#macro(macro: MacroNode, frame: Frame, output: Output): Steps<Wait, void> {
    const key = macro.args.length === 0 && !this.context.macros.has(macro.key) ? macro.key : "";
    const textMacro = TEXT_MACROS.get(key);
    if (textMacro) return output.write(textMacro(this.context, frame.character));
    if (key === "trimstart") return output.trimNext();
    if (key === "trimend") return output.trimPrevious();
    const field = cardField(key, this.context, frame);
    if (field) return yield* this.#write(field, deeper(frame), output);
    const args: string[] = [];
    for (const nodes of macro.args) args.push(yield* this.text(nodes, frame));
    const value = dynamicMacro(macro, args, this.context, this.environment, this.meter);
    output.write(value ?? macro.open + args.join("::") + macro.close);
  }
}
