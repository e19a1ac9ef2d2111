import * as z from "zod/mini";
import type { Phase } from "../policy/deferring";
import type { QuestionInput } from "../questions/question";
import { optionError } from "../validation/errors";
import { isObject } from "../validation/is-object";
import { functionSchema, probabilitySchema } from "../validation/parse";
import { type Message, type MessageSelection, recentMessages } from "../window/message";
import { messagesSchema, selectionShape } from "../window/options";
import { type State, toJson } from "../window/state";
import { type Provider, providerSchema } from "./chain";
import type { DebugEntry } from "./events";

/** What a call may set for itself, and a client for all its calls. */
export interface CallDefaults extends MessageSelection {
  /** Yes means `probability >= threshold`. Default: the provider's. */
  threshold?: number;
  /** Caps a whole call or turn, which then returns with what has arrived. Default: 15 s on System One, else none. */
  deadlineMs?: number;
  /** Default: "beforeReply" for a turn. A bare `ask` or `decide` is never deferred unless it says so. */
  phase?: Phase;
}

export interface ProviderChoice {
  /** A provider, a registered one's id, or `null` for none. Default: the one in use. */
  provider?: Provider | string | null;
  /** Cancels the work. What is still open goes unanswered. */
  signal?: AbortSignal;
}

export interface CallOptions extends CallDefaults, ProviderChoice {}

/** A call's options, with what it is about: a chat, or any text or JSON. */
export type AskOptions = CallOptions &
  ({ messages: readonly Message[]; state?: undefined } | { state: unknown; messages?: undefined });

export interface PrepareOptions extends MessageSelection, ProviderChoice {
  /** The chat so far, ending with the last reply. */
  messages: readonly Message[];
  /** What the user has typed of the next message. */
  draft?: string;
  /** The coming questions, as `decide()` takes them, to be answered ahead. Default: those of the chat's last turn. */
  questions?: Readonly<Record<string, QuestionInput>>;
}

export interface BaseClientOptions extends CallDefaults {
  /** Registered and used at once. Without one, decisions are off. */
  provider?: Provider | null;
  /** Given each state sent, each raw reply and each answer. Unlike events, these hold chat text. */
  debug?: (entry: DebugEntry) => void;
}

const defaultsShape = {
  ...selectionShape,
  threshold: z.optional(probabilitySchema),
  deadlineMs: z.optional(
    z.union([z.number().check(z.gte(0)), z.literal(Number.POSITIVE_INFINITY)], "expected 0 or more"),
  ),
  phase: z.optional(z.enum(["beforeReply", "afterReply"])),
};

const providerChoiceShape = {
  provider: z.nullish(
    z.union([z.string(), providerSchema], "expected a provider, a registered one's id, or null"),
  ),
  signal: z.optional(
    z.custom<AbortSignal>((value) => isObject(value) && "aborted" in value, "expected an AbortSignal"),
  ),
};

export const callShape = { ...defaultsShape, ...providerChoiceShape };

export const baseClientSchema = z.strictObject({
  ...defaultsShape,
  provider: z.nullish(providerSchema),
  debug: z.optional(functionSchema<(entry: DebugEntry) => void>()),
});
export const providerChoiceSchema = z.strictObject(providerChoiceShape);
export const askSchema = z.strictObject({
  ...callShape,
  messages: z.optional(messagesSchema),
  state: z.optional(z.unknown()),
});
// Takes a call's other options too, so that a host can pass the same object to both.
export const prepareSchema = z.strictObject({
  ...callShape,
  messages: messagesSchema,
  draft: z.optional(z.string()),
  questions: z.optional(
    z.record(z.string(), z.custom<QuestionInput>(), "expected an object of questions by name"),
  ),
});

/** `options` over `defaults`, where an undefined option counts as left out. */
export function withDefaults<T extends object>(defaults: CallDefaults, options: T): CallDefaults & T {
  return {
    ...defaults,
    ...(Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T),
  };
}

export function stateOf(
  options: MessageSelection & { messages?: readonly Message[]; state?: unknown },
): State {
  const { messages, state } = options;
  if ((messages === undefined) === (state === undefined))
    throw optionError("messages", "pass either messages or state");
  return messages
    ? { kind: "chat", messages: recentMessages(messages, options) }
    : { kind: "data", value: toJson(state, "state") };
}
