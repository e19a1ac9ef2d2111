import { shortDigest } from "../hashing/short-digest";
import { weightedIndex } from "./chance";
import { type Frame, groupFrames, TEXT_MACROS, type TemplateContext } from "./context";
import type { Environment } from "./environment";
import { evaluate, finish, type Steps } from "./evaluate";
import { Meter } from "./limits";
import { dynamicMacro } from "./macros/dynamic";
import { included, nestedTemplate } from "./macros/nested";
import { type Option, optionsOf } from "./macros/options";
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

  /** As `text`, but a lone name such as `input` is not copied, which a long message would make costly. */
  *operand(nodes: readonly Node[], frame: Frame): Steps<Wait, string> {
    const [only] = nodes;
    const isMacro = nodes.length === 1 && typeof only === "object" && only.type === "macro";
    const textMacro = isMacro && TEXT_MACROS.get(this.#builtInKey(only));
    return textMacro
      ? textMacro(this.context, frame.character, only.dialect)
      : yield* this.text(nodes, frame);
  }

  #builtInKey({ args, key }: MacroNode): string {
    return args.length === 0 && !this.context.macros.has(key) ? key : "";
  }

  /** A whole template's text, trimmed. */
  *template(nodes: readonly Node[], frame = this.topFrame): Steps<Wait, string> {
    const output = new Output(this.meter);
    output.trimNext();
    yield* this.#write(nodes, frame, output);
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

  *#group({ body, lineBreak, member: only }: Group, frame: Frame, output: Output): Steps<Wait, void> {
    for (const [index, member] of groupFrames(this.context, frame, only).entries()) {
      if (index > 0) output.write(lineBreak);
      yield* this.#write(body, member, output);
    }
  }

  *#macro(macro: MacroNode, frame: Frame, output: Output): Steps<Wait, void> {
    const { context, environment } = this;
    const key = this.#builtInKey(macro);
    if (trims(key, macro, output)) return;
    const textMacro = TEXT_MACROS.get(key);
    const text = textMacro
      ? textMacro(context, frame.character, macro.dialect)
      : key
        ? environment.values?.get(macro.name)
        : undefined;
    if (text !== undefined) return output.write(text);
    const nested = key && nestedTemplate(macro, context, frame);
    if (nested) return yield* this.#write(nested.nodes, nested.frame, output);
    if (macro.recases) return yield* this.#recase(macro, frame, output);
    const options = !context.macros.has(macro.key) && optionsOf(macro);
    if (options) return yield* this.#write(this.#draw(macro, options), frame, output);
    yield* this.#call(macro, frame, output);
  }

  *#call(macro: MacroNode, frame: Frame, output: Output): Steps<Wait, void> {
    const args: string[] = [];
    for (const nodes of macro.args) args.push(yield* this.text(nodes, frame));
    const inner = included(macro, args, this.context, frame, this.#frozen);
    if (inner) return yield* this.#write(inner.nodes, inner.frame, output);
    const value = dynamicMacro(macro, args, this, frame);
    if (value === undefined) this.environment.onUnknown?.(macro.name);
    output.write(value ?? macro.open + args.join("::") + macro.close);
  }

  #draw({ seed, key, offset }: MacroNode, options: readonly Option[]): readonly Node[] {
    const { chatId, random } = this.context;
    const weights = options.map(({ weight }) => weight);
    this.meter.spend(weights.length);
    const seeded = (): number => (Number.parseInt(shortDigest(chatId + seed).slice(-7), 36) >>> 8) / 2 ** 24;
    const index = seed
      ? weightedIndex(weights, seeded)
      : this.environment.call(() => weightedIndex(weights, random), [`${offset} ${weights}`], key);
    return options[Number(index)]?.nodes ?? [];
  }

  /** Marinara fills in a bare variable last, so that keeps its case. */
  *#recase({ key, args: [nodes = []] }: MacroNode, frame: Frame, output: Output): Steps<Wait, void> {
    const { context, environment } = this;
    for (const node of nodes) {
      const name = typeof node === "object" && node.type === "macro" && node.args.length === 0 && node.name;
      const isVariable = name && (context.values?.has(name) || environment.variables.get(name) !== undefined);
      const text = yield* this.text([node], frame);
      output.write(isVariable ? text : key === "uppercase" ? text.toUpperCase() : text.toLowerCase());
    }
  }
}

/** Carries out a macro that removes the space beside it, and says whether it was one. */
function trims(key: string, { dialect }: MacroNode, output: Output): boolean {
  if (key === "trimstart") output.trimNext();
  else if (key === "trimend") output.trimPrevious();
  else if (key === "trim" && dialect === "sillytavern") {
    output.trimPrevious("lineBreaks");
    output.trimNext("lineBreaks");
  } else return false;
  return true;
}
