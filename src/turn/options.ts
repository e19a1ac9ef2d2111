import * as z from "zod/mini";
import { type CallOptions, callShape } from "../client/options";
import { type CompileOptions, delimitersSchema, dialectSchema } from "../template/compile";
import type { Character, Macro, MacroValue } from "../template/context";
import { isFormat } from "../template/macros/clock";
import { functionSchema, parseOptions, wholeNumber } from "../validation/parse";
import type { AnyMessage } from "../window/message";
import { messagesSchema } from "../window/options";
import type { Snapshot } from "./snapshot/format";

/** What a turn may set for itself, and a client for all its turns. */
export interface TurnDefaults extends CompileOptions {
  /** The most distinct statements in a turn, 1 to 255. Further ones get no answer. Default: 32. */
  maxStatements?: number;
  /** Gives a number from 0 up to 1, for dice, draws and lorebooks. Default: `Math.random`. */
  random?: () => number;
  /** The time for `{{date}}` and the like, or a function that gives it. Default: the clock's, once a turn. */
  now?: Date | number | (() => Date | number);
  /** An IANA name, such as "Europe/Paris". Default: the system's. */
  timeZone?: string;
  /** For the names of days and months. Default: "en". */
  locale?: string;
}

export interface TurnOptions extends CallOptions, TurnDefaults {
  /** The chat so far, oldest first. The model reads only the newest `depth` messages. */
  messages: readonly AnyMessage[];
  /** Everyone in the chat but the user, as names or as `{ name, description, … }`. Default: `char` alone. */
  characters?: readonly (string | Character)[];
  /** The value of `{{persona}}`: a description of the user, which may hold macros. Default: empty. */
  persona?: string | null;
  /** The value of `{{input}}`. Default: the newest user message. */
  input?: string | null;
  /** The value of `{{model}}`: the model that writes the reply. Default: empty. */
  model?: string | null;
  /** Such as "swipe" or "continue", for lorebooks' filters and `{{lastGenerationType}}`. Default: "normal". */
  generation?: string | null;
  /** Template variables: `{ mood: "calm" }` fills `{{mood}}`. They win over the snapshot's, and are not saved in it. */
  variables?: Readonly<Record<string, MacroValue | null | undefined>>;
  /** Your own `{{name}}` macros, as values or functions. Names ignore case, and replace built-in ones. */
  macros?: Readonly<Record<string, Macro | null | undefined>>;
  /**
   * What the previous turn's `snapshot()` returned, or its JSON text. It carries timers and variables over.
   * One that cannot be used is listed by `turn.problems()`. Default: none, so both start afresh.
   * @example client.turn({ messages, snapshot: previousTurn.snapshot() });
   */
  snapshot?: Snapshot | string | null;
}

export const DEFAULT_MAX_STATEMENTS = 32;

export const turnDefaultsShape = {
  maxStatements: z.optional(wholeNumber(1, 255)),
  delimiters: delimitersSchema,
  dialect: dialectSchema,
  random: z.optional(functionSchema<() => number>()),
  now: z.optional(
    z.union([z.date(), z.number(), functionSchema<() => Date | number>()], "expected a date, or a function"),
  ),
  timeZone: z.optional(
    z
      .string()
      .check(z.refine((timeZone) => isFormat("en", timeZone), 'expected a zone such as "Europe/Paris"')),
  ),
  locale: z.optional(
    z.string().check(z.refine((locale) => isFormat(locale), 'expected a language such as "fr-CA"')),
  ),
};

const text = z.nullish(z.string());
const values = [z.string(), z.number(), z.boolean()] as const;
const characterSchema = z.object({
  name: z.string(),
  description: text,
  personality: text,
  backstory: text,
  appearance: text,
  scenario: text,
  example: text,
  systemPrompt: text,
  postHistoryInstructions: text,
});
const withName = <C>(character: string | C): C | Character =>
  typeof character === "string" ? { name: character } : character;

export const turnSchema = z.strictObject({
  ...callShape,
  ...turnDefaultsShape,
  messages: messagesSchema,
  characters: z.optional(z.array(z.pipe(z.transform(withName<unknown>), characterSchema))),
  persona: text,
  input: text,
  model: text,
  generation: text,
  variables: z.optional(
    z.record(z.string(), z.nullish(z.union(values, "expected text, a number or a boolean"))),
  ),
  macros: z.optional(
    z.record(
      z.string(),
      z.nullish(
        z.union([...values, functionSchema<Macro>()], "expected text, a number, a boolean or a function"),
      ),
    ),
  ),
  snapshot: z.optional(z.unknown()),
});

export type ParsedTurnOptions = z.infer<typeof turnSchema> & CallOptions;

export function parseTurnOptions(options: TurnOptions): z.infer<typeof turnSchema> {
  // Not the schema's copies, because features hand the characters back to the host.
  return { ...parseOptions(turnSchema, options), characters: options.characters?.map(withName) };
}
