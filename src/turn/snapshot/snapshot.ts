import * as z from "zod/mini";
import { optionError } from "../../validation/errors";
import { parseOptions } from "../../validation/parse";
import type { Json } from "../../window/state";
import { isSameTurn, type MessageIdentity } from "./message-identity";
import { running, type Timer, timerSchema } from "./timers";

const VERSION = 1;
const MAX_TIMERS = 256;
const MAX_VARIABLE_CHARACTERS = 2 ** 18;

/** Timers and variables, as plain JSON to store and hand to the next turn. Only `version` is meant to be read. */
export interface Snapshot {
  readonly version: number;
  readonly [field: string]: Json;
}

/** What lasts from one turn to the next. */
export interface TurnMemory {
  readonly variables: Map<string, string>;
  /** By a digest of the statement. */
  readonly timers: Map<string, Timer>;
  /** By the feature's name. */
  readonly features: Map<string, Json>;
}

export interface TurnStart {
  readonly number: number;
  readonly identity: MessageIdentity;
  readonly memory: TurnMemory;
}

// Pairs, since a variable may be called `__proto__`, and a database may reorder an object's keys.
const pairs = <T>(value: z.ZodMiniType<T>): z.ZodMiniType<[string, T | null][]> =>
  z.array(z.tuple([z.string(), z.nullable(value)]));
const memorySchema = z.object({
  variables: pairs(z.string()),
  timers: pairs<Timer>(timerSchema),
  features: pairs(z.custom<Json>()),
});
const snapshotSchema = z.object({
  turn: z.int(),
  message: z.object({ id: z.optional(z.string()), length: z.int(), text: z.string(), lead: z.string() }),
  before: memorySchema,
  changes: memorySchema,
});
type Stored = z.infer<typeof memorySchema>;

/** Where a turn starts from: after the snapshot's turn, or before it if this is that turn again. */
export function startTurn(saved: unknown, identity: MessageIdentity): TurnStart {
  const value = typeof saved === "string" ? fromText(saved) : saved;
  if (value === undefined || value === null) return { number: 1, identity, memory: toMemory([]) };
  const { turn, message, before, changes } = read(value);
  return isSameTurn(message, identity)
    ? { number: turn, identity, memory: toMemory([before]) }
    : { number: turn + 1, identity, memory: toMemory([before, changes]) };
}

export function toSnapshot({ number, identity, memory }: TurnStart, now: TurnMemory): Snapshot {
  const [before, after] = [bounded(memory, number - 1), bounded(now, number)];
  const store = (from: TurnMemory, to: TurnMemory): Stored => ({
    variables: difference(from.variables, to.variables),
    timers: difference(from.timers, to.timers),
    features: difference(from.features, to.features),
  });
  const stored = {
    turn: number,
    message: identity,
    before: store(toMemory([]), before),
    changes: store(before, after),
  };
  // A copy, so that it shares nothing with the turn.
  return JSON.parse(JSON.stringify({ version: VERSION, ...stored }));
}

function fromText(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "null");
  } catch {
    throw optionError("snapshot", "this text is not JSON. Was it cut short when it was stored?");
  }
}

function read(value: unknown): z.infer<typeof snapshotSchema> {
  const { version } = value as Partial<Snapshot>;
  if (typeof version !== "number") throw optionError("snapshot", "expected what turn.snapshot() returned");
  if (version !== VERSION)
    throw optionError(
      "snapshot",
      `it has version ${version}, and this release of yeanay reads version ${VERSION}`,
    );
  return parseOptions(snapshotSchema, value, "snapshot");
}

function toMemory(layers: readonly Stored[]): TurnMemory {
  const merge = <T>(pick: (layer: Stored) => [string, T | null][]): Map<string, T> =>
    new Map([...new Map(layers.flatMap(pick))].filter((pair): pair is [string, T] => pair[1] !== null));
  return {
    variables: merge(({ variables }) => variables),
    timers: merge(({ timers }) => timers),
    features: merge(({ features }) => features),
  };
}

/** What turns `from` into `to`, where null removes. */
function difference<T>(from: Map<string, T>, to: Map<string, T>): [string, T | null][] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((key) => JSON.stringify(from.get(key)) !== JSON.stringify(to.get(key)))
    .map((key) => [key, to.get(key) ?? null]);
}

/** Drops the timers that have run out, and whatever else would let a snapshot grow without end. */
function bounded({ variables, timers, features }: TurnMemory, turn: number): TurnMemory {
  const live = [...timers].flatMap(([key, timer]) => {
    const left = running(timer, turn);
    return left ? [[key, left] as const] : [];
  });
  // A latch that a template still uses is renewed each turn, so the ones to go are those long out of use.
  const rank = ({ latched = Number.MAX_SAFE_INTEGER }: Timer): number => latched;
  if (live.length > MAX_TIMERS) live.sort(([, a], [, b]) => rank(a) - rank(b));
  const size = ([name, value]: [string, string]): number => name.length + value.length;
  let room = MAX_VARIABLE_CHARACTERS;
  const fitting = [...variables]
    .sort((a, b) => size(a) - size(b))
    .filter((variable) => {
      room -= size(variable);
      return room >= 0;
    });
  return { variables: new Map(fitting), timers: new Map(live.slice(-MAX_TIMERS)), features };
}
