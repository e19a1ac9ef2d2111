import type { TemplateContext } from "./context";
import type { Environment, Variables } from "./environment";
import type { Meter } from "./limits";
import type { MacroNode } from "./syntax";
import { add, toNumber } from "./values";

type VariableMacro = (variables: Variables, name: string, value: string, meter: Meter) => string;

function count(step: number): VariableMacro {
  return (variables, name) => {
    const next = add(String(toNumber(variables.get(name) ?? "") ?? 0), String(step));
    variables.set(name, next);
    return next;
  };
}

const VARIABLE_MACROS = new Map<string, VariableMacro>([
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
  ["incvar", count(1)],
  ["decvar", count(-1)],
]);

/** The value of a variable macro, a host's macro or a variable. Nothing if `macro` is none of these. */
export function dynamicMacro(
  macro: MacroNode,
  args: string[],
  { macros }: TemplateContext,
  environment: Environment<unknown>,
  meter: Meter,
): string | undefined {
  const name = args[0]?.trim();
  const operation = VARIABLE_MACROS.get(macro.key);
  if (name && operation) return operation(environment.variables, name, args.slice(1).join("::"), meter);
  const host = macros.get(macro.key);
  if (typeof host === "function") return environment.call(host, args, macro.key);
  if (args.length > 0) return undefined;
  return host === undefined ? environment.variables.get(macro.name) : String(host);
}
