import { cardField, deeper, type Frame, groupFrames, type TemplateContext } from "./context";
import type { Environment, FrozenEnvironment } from "./environment";
import { evaluate, evaluateAtOnce } from "./evaluate";
import { checkRenderedLength, Meter } from "./limits";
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
  readonly #frozen: FrozenEnvironment;
  #statements: Renderer | undefined;

  constructor(
    context: TemplateContext,
    environment: Environment<Wait>,
    frozen: FrozenEnvironment,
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
    const { statements } = this.#frozen;
    const isTop = frame.depth === 0 && frame.character === this.context.character;
    let text = isTop ? statements.get(nodes) : undefined;
    if (text === undefined) {
      this.#statements ??= new Renderer(this.context, this.#frozen, this.#frozen, this.meter);
      text = collapse(this.#statements.#expand(nodes, frame));
      if (isTop) statements.set(nodes, text);
    }
    this.meter.spendOn(text);
    return text;
  }

  #expand(nodes: readonly Node[], frame: Frame): string {
    const output = new Output(this.meter);
    this.meter.spend(nodes.length + 1);
    const isPlain = this.#writePlain(nodes, 0, frame, output) === nodes.length;
    return isPlain ? output.toString() : finish(this.text(nodes, frame) as Steps<never, string>);
  }

  /** Writes text and names, which need no generator, and gives the index of the first node that is neither. */
  #writePlain(nodes: readonly Node[], from: number, { character }: Frame, output: Output): number {
    const { context } = this;
    let text = "";
    let index = from;
    for (; index < nodes.length; index++) {
      checkRenderedLength(text.length);
      const node = nodes[index] as Node;
      if (typeof node === "string") text += node;
      else if (node.type === "macro" && node.text && this.#isBuiltIn(node))
        text += node.text(context, character);
      else break;
    }
    output.write(text);
    return index;
  }

  *#write(nodes: readonly Node[], frame: Frame, output: Output, from = 0): Steps<Wait, void> {
    this.meter.spend(nodes.length + 1);
    let index = this.#writePlain(nodes, from, frame, output);
    for (; index < nodes.length; index = this.#writePlain(nodes, index + 1, frame, output)) {
      const node = nodes[index] as Exclude<Node, string>;
      if (node.type === "group") yield* this.#group(node, frame, output);
      else if (node.type === "macro") yield* this.#macro(node, frame, output);
      else {
        const body = this.#pickAtOnce(node, frame) ?? (yield* this.#pick(node, frame));
        const plain = this.#writePlain(body, 0, frame, output);
        this.meter.spend(plain);
        if (plain < body.length) yield* this.#write(body, frame, output, plain);
      }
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

  /** The same for the commonest block, whose conditions are lone statements that are settled. */
  #pickAtOnce({ branches }: Block, frame: Frame): readonly Node[] | undefined {
    if (this.environment.trace) return undefined;
    for (const { condition, body } of branches) {
      const taken = !condition || evaluateAtOnce(condition, this, frame);
      if (taken !== false) return taken && body;
    }
    return [];
  }

  *#group({ body, lineBreak }: Group, frame: Frame, output: Output): Steps<Wait, void> {
    for (const [index, member] of groupFrames(this.context, frame).entries()) {
      if (index > 0) output.write(lineBreak);
      yield* this.#write(body, member, output);
    }
  }

  #isBuiltIn({ key, args }: MacroNode): boolean {
    const { macros } = this.context;
    return args.length === 0 && (macros.size === 0 || !macros.has(key));
  }

  *#macro(macro: MacroNode, frame: Frame, output: Output): Steps<Wait, void> {
    const key = this.#isBuiltIn(macro) ? macro.key : "";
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
