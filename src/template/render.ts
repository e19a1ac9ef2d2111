import { cardField, deeper, type Frame, groupFrames, type TemplateContext } from "./context";
import type { Environment, FrozenEnvironment } from "./environment";
import { evaluate, evaluateAtOnce } from "./evaluate";
import { MAX_RENDERED_LENGTH, Meter } from "./limits";
import { dynamicMacro } from "./macros";
import { Output } from "./output";
import type { Branch, Group, MacroNode, Node } from "./syntax";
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
      text = collapse(
        this.#statements.#plainText(nodes, frame) ?? finish(this.#statements.text(nodes, frame)),
      );
      if (isTop) statements.set(nodes, text);
    }
    this.meter.spendOn(text);
    return text;
  }

  /** The text of nodes that hold nothing but text and names, as most do. That needs no generator. */
  #plainText(nodes: readonly Node[], frame: Frame): string | undefined {
    this.meter.spend(nodes.length + 1);
    let text = "";
    for (const node of nodes) {
      const part = this.#plainPart(node, frame);
      if (part === undefined || text.length + part.length > MAX_RENDERED_LENGTH) return undefined;
      text += part;
    }
    return text;
  }

  #plainPart(node: Node, frame: Frame): string | undefined {
    if (typeof node === "string") return node;
    return node.type === "macro" && this.#isBuiltIn(node)
      ? node.text?.(this.context, frame.character)
      : undefined;
  }

  *#write(nodes: readonly Node[], frame: Frame, output: Output): Steps<Wait, void> {
    this.meter.spend(nodes.length + 1);
    // By index, since an iterator that lives across a yield is slow.
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index] as Node;
      const text = this.#plainPart(node, frame);
      if (text !== undefined || typeof node === "string") output.write(text as string);
      else if (node.type === "block") yield* this.#block(node.branches, frame, output);
      else if (node.type === "group") yield* this.#group(node, frame, output);
      else yield* this.#macro(node, frame, output);
    }
  }

  *#block(branches: readonly Branch[], frame: Frame, output: Output): Steps<Wait, void> {
    for (let index = 0; index < branches.length; index++) {
      const branch = branches[index] as Branch;
      const { condition, body } = branch;
      const taken =
        !condition || (evaluateAtOnce(condition, this, frame) ?? (yield* evaluate(condition, this, frame)));
      this.environment.trace?.(branch, taken);
      if (!taken) continue;
      const text = this.#plainText(body, frame);
      return text === undefined ? yield* this.#write(body, frame, output) : output.write(text);
    }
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
