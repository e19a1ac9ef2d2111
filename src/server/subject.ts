import type { Subject } from "../client/options";
import { fromJsonText } from "../validation/json-text";
import { toSubject } from "../window/chat-in-state";

export const MAX_QUESTIONS = 400;

/** A state that holds a chat is read as one, also where a client has sent it as JSON text. */
export function subjectOf(state: unknown): Subject {
  const subject = toSubject(fromJsonText(state));
  return "messages" in subject ? subject : { state };
}
