import type { Frame, TemplateContext } from "../context";
import type { Environment, Variables } from "../environment";
import type { Meter } from "../limits";
import type { MacroNode } from "../syntax";
import { add, toNumber } from "../values";
import { otherMacro } from "./others";

type VariableMacro = (variables: Variables, name: string, value: string, meter: Meter) => string;

function count(step: number): VariableMacro {
  return (variables, name) => {
    const next = add(String(toNumber(variables.get(name) ?? "") ?? 0), String(step));
    variables.set(name, next);
    return next;
  };
}

export const VARIABLE_MACROS = new Map<string, VariableMacro>([
  ["getvar", (variables, name) => variables.get(name) ?? ""],
  [
    "setvar",
    (variables, name, value) => {
      variables.set(name, value);
      return "";
    },
  ],
  [
    "addvar",
    (variables, name, value, meter) => {
      const current = variables.get(name) ?? "";
      meter.spendOn(current);
      variables.set(name, add(current, value));
      return "";
    },
  ],
  [
    "addnumvar",
    (variables, name, value) => {
      const [current = 0, amount = 0] = [toNumber(variables.get(name) ?? ""), toNumber(value)];
      if (Number.isFinite(current + amount)) variables.set(name, add(String(current), String(amount)));
      return "";
    },
  ],
  ["incvar", count(1)],
  ["decvar", count(-1)],
]);

/** What a macro needs of the `Renderer`. */
export interface MacroScope {
  readonly context: TemplateContext;
  readonly environment: Environment<unknown>;
  readonly meter: Meter;
}

/** The value of a variable macro, a host's macro, a variable or any macro that those may hide. Else nothing. */
export function dynamicMacro(
  macro: MacroNode,
  args: string[],
  scope: MacroScope,
  frame: Frame,
): string | undefined {
  const { context, environment, meter } = scope;
  const name = args[0]?.trim();
  const operation = VARIABLE_MACROS.get(macro.key);
  if (name && macro.key === "setvar") environment.onAssign?.(name);
  if (name && operation) return operation(environment.variables, name, args.slice(1).join("::"), meter);
  const host = context.macros.get(macro.key);
  if (typeof host === "function") return environment.call(host, args, macro.key);
  const named = args.length > 0 ? undefined : (host?.toString() ?? environment.variables.get(macro.name));
  if (named !== undefined) return named;
  const other = otherMacro(macro, args, (steps) => meter.spend(steps));
  const value = (): string | undefined => other?.value(context, frame.character);
  return other?.varies ? environment.call(value, args, macro.key) : value();
}
