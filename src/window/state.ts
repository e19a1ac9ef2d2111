import { optionError, YeanayError } from "../validation/errors";
import { isObject } from "../validation/is-object";
import type { WindowMessage } from "./message";
import { hasText, tidy } from "./tidy";

export type Json = string | number | boolean | null | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

export interface ChatState {
  readonly kind: "chat";
  /** Oldest first. */
  readonly messages: readonly WindowMessage[];
  /** What the host or a feature adds to the chat, such as a pending call or a roster. */
  readonly facts?: JsonObject;
}

export interface DataState {
  readonly kind: "data";
  readonly value: Json;
}

/** Everything that a model reads besides the question. */
export type State = ChatState | DataState;

/** The state in System One's shape, which is also what the token estimate measures. */
export function stateToJson(state: State): unknown {
  return state.kind === "data" ? state.value : { recent_messages: state.messages, ...state.facts };
}

/** Whether a model would have nothing to read. */
export function isEmpty(state: State): boolean {
  if (state.kind === "chat") return state.messages.length === 0;
  return typeof state.value === "string" && !hasText(state.value);
}

/** A plain copy that every server accepts, with nothing that JSON would turn into null or `{}`. */
export function toJson(value: unknown, option: string): Json {
  let json: string | undefined;
  try {
    json = JSON.stringify(value, (_, item: unknown) => writable(item, option));
  } catch (error) {
    if (error instanceof YeanayError) throw error;
    throw optionError(option, "it cannot be written as JSON; does it contain itself?");
  }
  if (json === undefined || json === "null") throw optionError(option, "expected text or JSON");
  return JSON.parse(json);
}

function writable(item: unknown, option: string): unknown {
  if (typeof item === "string") return tidy(item);
  if (typeof item === "bigint" || (typeof item === "number" && !Number.isFinite(item))) return String(item);
  if (!isObject(item)) return item;
  // By tag, since `instanceof` is false across realms.
  const kind = Object.prototype.toString.call(item).slice(8, -1);
  return kind === "Object" || kind === "Array" ? item : plainOf(item, kind, option);
}

function plainOf(item: object, kind: string, option: string): unknown {
  if (kind === "Error" || kind === "DOMException") {
    const { name, message, cause } = item as Error;
    return { name, message, cause, ...item };
  }
  if (kind === "RegExp") return String(item);
  if (kind === "Set") return [...(item as Set<unknown>)];
  if (/^(?:Map|Headers|URLSearchParams|FormData)$/.test(kind)) {
    const entries = [...(item as Map<unknown, unknown>)];
    return entries.some(([key]) => isObject(key)) ? entries : Object.fromEntries(entries);
  }
  if (Object.keys(item).length > 0 || /^(?:String|Number|Boolean)$/.test(kind)) return item;
  throw optionError(
    option,
    `it holds a ${kind}, which has no JSON. Pass the text or the fields that matter.`,
  );
}
