import type { Problem } from "../../client/events";
import { add, toNumber } from "../../template/values";
import { running, shifted, type Timer } from "./timers";

const MAX_TIMERS = 256;
const MAX_LORE_TIMERS = 5_000;
export const MAX_VARIABLE_CHARACTERS = 2 ** 18;

/** What lasts from one turn to the next. */
export interface TurnMemory {
  readonly variables: Map<string, string>;
  /** By a digest of the statement. */
  readonly timers: Map<string, Timer>;
  /** By digests of the lorebook's entry. */
  readonly lore: Map<string, Timer>;
}

/** Pairs, since a variable may be called `__proto__`, and a database may reorder an object's keys. Null removes. */
type Pairs<T> = [string, T | null][];

/** What a turn did, in a form that still holds when an earlier turn is deleted. */
export interface Changes {
  readonly variables?: Pairs<string>;
  /** What was added or appended to a variable. It also keeps a growing log from being stored once for each turn. */
  readonly additions?: [string, string][];
  /** Counted from that turn. */
  readonly timers?: Pairs<Timer>;
  readonly lore?: Pairs<Timer>;
}

export function copyOf({ variables, timers, lore }: Partial<TurnMemory> = {}): TurnMemory {
  return { variables: new Map(variables), timers: new Map(timers), lore: new Map(lore) };
}

export function applyChanges(memory: TurnMemory, changes: Changes | undefined, turn: number): TurnMemory {
  const write = <T>(map: Map<string, T>, pairs: Pairs<T> = [], read = (value: T): T => value): void => {
    for (const [key, value] of pairs) value === null ? map.delete(key) : map.set(key, read(value));
  };
  const { variables } = memory;
  write(variables, changes?.variables);
  for (const [name, amount] of changes?.additions ?? [])
    variables.set(name, add(variables.get(name) ?? "", amount));
  write(memory.timers, changes?.timers, (timer) => shifted(timer, turn));
  write(memory.lore, changes?.lore, (timer) => shifted(timer, turn));
  return memory;
}

/** Two runs after one reply. The later has the last word on what both touch, so a run that is repeated counts once. */
export function overlaid(earlier: Changes | undefined, later: Changes): Changes {
  const written = new Set([...(later.variables ?? []), ...(later.additions ?? [])].map(([name]) => name));
  const all = (["variables", "additions", "timers", "lore"] as const).map((kind) => {
    const kept = earlier?.[kind]?.filter(([name]) => !written.has(name)) ?? [];
    return [kind, [...new Map<string, unknown>([...kept, ...(later[kind] ?? [])])]] as const;
  });
  return Object.fromEntries(all.filter(([, pairs]) => pairs.length > 0));
}

/** `isAssigned` tells the variables that were set outright, whatever they held, from those that were added to. */
export function changesBetween(
  from: TurnMemory,
  to: TurnMemory,
  turn: number,
  isAssigned: (name: string) => boolean,
): Changes {
  const variables: Pairs<string> = [];
  const additions: [string, string][] = [];
  for (const [name, value] of difference(from.variables, to.variables)) {
    const amount =
      value === null || isAssigned(name) ? undefined : addition(from.variables.get(name) ?? "", value);
    if (amount === undefined) variables.push([name, value]);
    else additions.push([name, amount]);
  }
  const timersIn = (kind: "timers" | "lore"): Pairs<Timer> =>
    difference(from[kind], to[kind]).map(([key, timer]) => [key, timer && shifted(timer, -turn)]);
  const all = { variables, additions, timers: timersIn("timers"), lore: timersIn("lore") };
  return Object.fromEntries(Object.entries(all).filter(([, pairs]) => pairs.length > 0));
}

function difference<T>(from: Map<string, T>, to: Map<string, T>): Pairs<T> {
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((key) => from.get(key) !== to.get(key))
    .map((key) => [key, to.get(key) ?? null]);
}

function addition(before: string, after: string): string | undefined {
  const [a, b] = [toNumber(before || "0"), toNumber(after)];
  const amount = a === undefined || b === undefined ? after.slice(before.length) : add(String(b), String(-a));
  return add(before, amount) === after ? amount : undefined;
}

/** Leaves out the largest variables until the rest fit. */
export function limitVariables({ variables }: TurnMemory, report: (problem: Problem) => void): void {
  const size = ([name, value]: [string, string]): number => name.length + value.length;
  let room = MAX_VARIABLE_CHARACTERS;
  for (const variable of [...variables].sort((a, b) => size(a) - size(b))) {
    room -= size(variable);
    if (room >= 0) continue;
    variables.delete(variable[0]);
    report({
      code: "variable_dropped",
      // Not by name, which a template may have made of the chat.
      message: `A variable of ${variable[1].length} characters is not kept, since a snapshot holds ${MAX_VARIABLE_CHARACTERS} in all. Keep long text yourself, and pass it in variables.`,
    });
  }
}

/** Drops the timers that have run out by the end of `turn`, and the stalest of too many. */
export function limitTimers(
  memory: TurnMemory,
  turn: number,
  report: (problem: Problem) => void,
): TurnMemory {
  const limited = (timers: Map<string, Timer>, most: number): Map<string, Timer> => {
    const live = [...timers].flatMap(([key, timer]) => {
      const left = running(timer, turn);
      return left ? [[key, left] as const] : [];
    });
    if (live.length <= most) return new Map(live);
    report({
      code: "timers_dropped",
      message: `More than ${most} timers are running, so the oldest are dropped.`,
    });
    // A latch that a template still uses is renewed each turn, so the ones to go are those long out of use.
    const rank = ({ latched = Number.MAX_SAFE_INTEGER }: Timer): number => latched;
    return new Map(live.sort(([, a], [, b]) => rank(a) - rank(b)).slice(-most));
  };
  return {
    ...memory,
    timers: limited(memory.timers, MAX_TIMERS),
    lore: limited(memory.lore, MAX_LORE_TIMERS),
  };
}
