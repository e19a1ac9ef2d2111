import * as z from "zod/mini";
import type { Phase } from "../policy/deferring";
import type { QuestionInput } from "../questions/question";
import { optionError } from "../validation/errors";
import { isFields, isObject } from "../validation/is-object";
import { functionSchema, probabilitySchema } from "../validation/parse";
import type { AnyMessage, MessageSelection } from "../window/message";
import { messagesSchema, selectionShape } from "../window/options";
import { recentMessages } from "../window/recent-messages";
import { type JsonObject, type State, toJson } from "../window/state";
import { type Provider, providerSchema } from "./chain";
import type { ClientEvents, DebugEntry } from "./events";
import type { Tracer } from "./tracing";

/** What a call may set for itself, and a client for all its calls. */
export interface CallDefaults extends MessageSelection {
  /**
   * The probability, 0 to 1, at or above which an answer is yes. Raise it for fewer false yeses.
   * A question's own threshold wins. Default: the provider's, which is 0.5 for most.
   */
  threshold?: number;
  /**
   * Milliseconds for a whole call, or for a turn from its first request, with queueing and model loading.
   * Past it, the answers that have arrived are used and the rest are unanswered, as `timeout`; so are questions
   * that the queue could not get to in time, at once.
   * Default: 15,000 on `typesafe`, `openrouter`, `systemOne` and Open-Jev models; otherwise 120,000.
   */
  deadlineMs?: number;
  /**
   * Whether the chat's reply waits for these answers. With "beforeReply", a reasoning model is not asked,
   * and its questions are unanswered, as `deferred`, unless the provider has `thinkBeforeReply`.
   * Default: "beforeReply" for a turn; none for `ask` and `decide`, which then ask any model.
   */
  phase?: Phase;
}

export interface ProviderChoice {
  /**
   * The model to ask: a provider, the id of a registered one (an unknown id throws), or `null` to ask none,
   * which leaves questions unanswered, as `no_provider`. Default: the one that the client is using.
   */
  provider?: Provider | string | null;
  /** Cancels the work without rejecting. Questions still open are unanswered, as `cancelled`. */
  signal?: AbortSignal;
}

export interface CallOptions extends CallDefaults, ProviderChoice {
  /**
   * The chat, or any other party that should get one fair share of a busy provider. A turn ignores another
   * chat's snapshot by it, and it fills `{{chatId}}`. Default: chats are told apart by their messages.
   */
  chatId?: string | number | null;
  /** Called after each request of this call with its time, tokens and cost. If it throws, nothing changes. */
  onRequest?: (request: ClientEvents["request"]) => unknown;
}

/** A call's options, with what it is about: a chat, or any text or JSON. */
export type AskOptions = CallOptions &
  Subject & {
    /** Names this call in events and spans. Default: a random id. */
    callId?: string;
  };

export type Subject =
  | {
      messages: readonly AnyMessage[];
      /** JSON to read beside the chat, such as a pending tool call. The chat is cut to leave it room. */
      facts?: object;
      state?: undefined;
    }
  | { state: unknown; messages?: undefined; facts?: undefined };

export interface PrepareOptions extends MessageSelection, ProviderChoice, Pick<CallOptions, "chatId"> {
  /** The chat so far, ending with the last reply. */
  messages: readonly AnyMessage[];
  /** What the user has typed so far of the next message. Default: empty. */
  draft?: string;
  /** The questions to answer ahead, as `decide()` takes them. Default: those of the chat's last turn. */
  questions?: Readonly<Record<string, QuestionInput>>;
}

export interface AskingClientOptions extends CallDefaults {
  /**
   * The model to ask, such as `builtin()` or `typesafe()`. The client registers it and disposes of it.
   * Default: none, so every question is unanswered, as `no_provider`, and gets its fallback.
   */
  provider?: Provider | null;
  /** Called with each request, raw reply, error and answer, chat text included. Try `console.log`. */
  debug?: (entry: DebugEntry) => void;
  /** An OpenTelemetry tracer, which gets a span for each call to a provider, without chat text. Default: none. */
  tracer?: Tracer;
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

export const callShape = {
  ...defaultsShape,
  ...providerChoiceShape,
  chatId: z.nullish(z.union([z.string(), z.number()], "expected text or a number")),
  onRequest: z.optional(functionSchema<NonNullable<CallOptions["onRequest"]>>()),
};

export const askingClientSchema = z.strictObject({
  ...defaultsShape,
  provider: z.nullish(providerSchema),
  tracer: z.optional(
    z.custom<Tracer>((value) => isObject(value) && "startSpan" in value, "expected an OpenTelemetry tracer"),
  ),
  debug: z.optional(functionSchema<(entry: DebugEntry) => void>()),
});
export const providerChoiceSchema = z.strictObject(providerChoiceShape);
export const askSchema = z.strictObject({
  ...callShape,
  messages: z.optional(messagesSchema),
  facts: z.optional(z.custom<object>(isFields, "expected an object of facts by name")),
  state: z.optional(z.unknown()),
  callId: z.optional(z.string()),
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
  options: MessageSelection & { messages?: readonly AnyMessage[]; facts?: object; state?: unknown },
): State {
  const { messages, facts, state } = options;
  if ((messages === undefined) === (state === undefined))
    throw optionError("messages", "pass either messages or state");
  if (!messages && facts) throw optionError("facts", "they go beside messages; put these in the state");
  if (!messages) return { kind: "data", value: toJson(state, "state") };
  const json = facts && (toJson(facts, "facts") as JsonObject);
  if (facts && !isFields(json)) throw optionError("facts", "expected an object of facts by name");
  if (json && "recent_messages" in json)
    throw optionError("facts", '"recent_messages" is the name of the chat');
  return { kind: "chat", messages: recentMessages(messages, options), ...(json && { facts: json }) };
}
