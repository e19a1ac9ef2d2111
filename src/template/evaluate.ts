import type { Frame } from "./context";
import type { Environment } from "./environment";
import { dynamicMacro, type MacroScope } from "./macros/dynamic";
import type { Condition, Decision, Node, Operand, Test, Word } from "./syntax";
import { collapse, compare, isTruthy } from "./values";

/** Work that pauses, handing out a `Wait`, where it reaches a statement that has not been asked yet. */
export type Steps<Wait, T> = Generator<Wait, T, void>;

export function finish<T>(steps: Steps<never, T>): T {
  return steps.next().value;
}

/** What a condition needs of the `Renderer`, since its operands may hold macros. */
interface TextRenderer<Wait> extends MacroScope {
  readonly environment: Environment<Wait>;
  operand(nodes: readonly Node[], frame: Frame): Steps<Wait, string>;
  statement(nodes: readonly Node[], frame: Frame): string;
}

/** The values of one condition's left sides, so that `roll == 1 || 2` rolls once. */
type Subjects = Map<Operand, string | undefined>;

export function isChoice(operand: Operand): operand is Decision {
  return operand.type === "decision" && operand.kind === "choice";
}

export function* evaluate<Wait>(
  condition: Condition,
  renderer: TextRenderer<Wait>,
  frame: Frame,
  subjects?: Subjects,
): Steps<Wait, boolean> {
  renderer.meter.spend(1);
  if (condition.type === "test") return yield* test(condition, renderer, frame, subjects);
  if (condition.type === "not") return !(yield* evaluate(condition.term, renderer, frame, subjects));
  const decisive = condition.type === "or";
  const shared = subjects ?? new Map();
  for (const term of condition.terms) {
    if ((yield* evaluate(term, renderer, frame, shared)) === decisive) return decisive;
  }
  return !decisive;
}

function* test<Wait>(
  { left, comparison, shorthand }: Test,
  renderer: TextRenderer<Wait>,
  frame: Frame,
  subjects?: Subjects,
): Steps<Wait, boolean> {
  const named =
    shorthand && comparison?.right.type === "word"
      ? yield* lookUp(comparison.right, renderer, frame)
      : undefined;
  if (named !== undefined) return isTruthy(named);
  const a = subjects?.has(left) ? subjects.get(left) : yield* read(left, comparison?.right, renderer, frame);
  subjects?.set(left, a);
  if (a === undefined) return false;
  // A choice that was answered is true even if its option is called "no".
  if (!comparison) return isChoice(left) || isTruthy(a);
  const { operator, right } = comparison;
  const b = yield* read(right, left, renderer, frame);
  if (b === undefined) return false;
  renderer.meter.spendOnComparing(a);
  renderer.meter.spendOnComparing(b);
  return isChoice(left) || isChoice(right)
    ? compare(collapse(a), operator, collapse(b))
    : compare(a, operator, b);
}

function* read<Wait>(
  operand: Operand,
  other: Operand | undefined,
  renderer: TextRenderer<Wait>,
  frame: Frame,
): Steps<Wait, string | undefined> {
  if (operand.type === "unset") return undefined;
  if (operand.type === "word") return (yield* lookUp(operand, renderer, frame)) ?? operand.text;
  if (operand.type === "text") {
    const isOption = operand.literal && other && isChoice(other);
    return isOption
      ? renderer.statement(operand.nodes, frame)
      : yield* renderer.operand(operand.nodes, frame);
  }
  const statement = renderer.statement(operand.statement, frame);
  for (;;) {
    const value = renderer.environment.decide(operand.kind, statement);
    if (typeof value !== "object") return value;
    yield value.wait;
  }
}

/** The value of the macro or variable that a bare word names, if it names one. */
export function* lookUp<Wait>(
  { macro, text }: Word,
  renderer: TextRenderer<Wait>,
  frame: Frame,
): Steps<Wait, string | undefined> {
  const { context, environment, meter } = renderer;
  if (macro.args.length === 0 && context.values?.has(macro.name))
    return yield* renderer.operand([macro], frame);
  const args = macro.args.map((nodes) => nodes.join(""));
  const value =
    dynamicMacro(macro, args, renderer, frame) ??
    (args.length > 0 ? environment.variables.get(text) : undefined);
  meter.spendOnComparing(value ?? text);
  return value;
}
