import { optionError } from "../validation/errors";
import type { WindowMessage } from "./message";

export type Json = string | number | boolean | null | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

export interface ChatState {
  readonly kind: "chat";
  /** Oldest first. */
  readonly messages: readonly WindowMessage[];
  /** What a feature adds to the chat, such as a roster of candidates. */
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

/** A plain copy that every server accepts: well-formed strings, and no number that JSON would turn into null. */
export function toJson(value: unknown, option: string): Json {
  let json: string | undefined;
  try {
    json = JSON.stringify(value, (_, item: unknown) => {
      if (typeof item === "string") return item.toWellFormed();
      return typeof item === "bigint" || (typeof item === "number" && !Number.isFinite(item))
        ? String(item)
        : item;
    });
  } catch {
    throw optionError(option, "it cannot be written as JSON; does it contain itself?");
  }
  if (json === undefined || json === "null") throw optionError(option, "expected text or JSON");
  return JSON.parse(json);
}
