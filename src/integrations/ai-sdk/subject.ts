import type { Subject } from "../../client/options";
import { optionError } from "../../validation/errors";
import { isFields } from "../../validation/is-object";
import { toSubject } from "../../window/chat-in-state";
import type { SdkStatePart } from "./specification";

/** The AI SDK takes any array for a list of parts, also one of messages, and before 7.0.133 passed the bare state. */
export function subjectOf(state: unknown): Subject {
  if (!Array.isArray(state) || !state.every(isPart)) return toSubject(state);
  const values = state.map((part) => {
    if (part.type === "file") throw optionError("state", "a decision model reads text and JSON, not files");
    return part.type === "text" ? part.text : part.value;
  });
  if (values.every((value) => typeof value === "string")) return { state: values.join("\n\n") };
  return toSubject((values.length === 1 ? values[0] : undefined) ?? values);
}

function isPart(value: unknown): value is SdkStatePart {
  if (!isFields(value)) return false;
  return (
    value.type === "file" ||
    (value.type === "text" ? "text" in value : value.type === "json" && "value" in value)
  );
}
