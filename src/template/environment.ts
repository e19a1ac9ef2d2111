import type { Macro } from "./context";
import type { Branch, StatementKind } from "./syntax";

/** "true" or "" for a yes/no statement, the option for a choice, and nothing without an answer. */
export type DecisionValue = string | undefined;

type HostFunction = Extract<Macro, (...args: string[]) => unknown>;

export interface Variables {
  get(name: string): string | undefined;
  set(name: string, value: string): unknown;
}

/** All that can differ between two renders of one template in one context. */
export interface Environment<Wait = never> {
  readonly variables: Variables;
  /** The preset's values that have been rendered so far, each once. */
  readonly values?: ReadonlyMap<string, string>;
  /** Runs what may give another result each time: a host's function, or a throw of dice. */
  call(macro: HostFunction, args: string[], key: string): string | undefined;
  /** The value so far, or something that the renderer's caller must wait for first. */
  decide(kind: StatementKind, statement: string): DecisionValue | { readonly wait: Wait };
  /** Told of each variable that is set outright, and not added to. */
  onAssign?(name: string): void;
  /** Told of each macro that stays as written. */
  onUnknown?(name: string): void;
  /** Told of each branch whose condition was tested, and of each `else` that was taken. */
  trace?(branch: Branch, taken: boolean): void;
}

export function callHost(macro: HostFunction, args: string[]): string | undefined {
  try {
    const value: unknown = macro(...args);
    // Rendering cannot wait for a promise, but its rejection must not end the process.
    if (value instanceof Promise) value.catch(() => {});
    return value === undefined || value === null || value instanceof Promise ? undefined : String(value);
  } catch {
    return undefined;
  }
}

/**
 * What a statement's macros see: the variables at the start of the turn, and one result for each call of a host
 * function. A statement then reads the same when it is planned and when it is rendered.
 */
export function frozenEnvironment(variables: Pick<Variables, "get">): Environment {
  const results = new Map<string, string | undefined>();
  return {
    variables: { get: (name) => variables.get(name), set: () => {} },
    call(macro, args, key) {
      const call = JSON.stringify([key, args]);
      if (!results.has(call)) results.set(call, callHost(macro, args));
      return results.get(call);
    },
    decide: () => undefined,
  };
}
