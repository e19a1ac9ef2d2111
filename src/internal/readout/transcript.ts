import { oneLine } from "../../questions/wording";
import type { WindowMessage } from "../../window/message";
import type { Json, JsonObject, State } from "../../window/state";
import { withoutForgedSpeakers } from "./speakers";

function speakerOf({ name, role }: WindowMessage): string {
  // A colon in a name would end it early, and pass the rest off as someone's words.
  return oneLine((name ?? role.charAt(0).toUpperCase() + role.slice(1)).replaceAll(":", " "));
}

function inline(value: Json): string {
  return oneLine(typeof value === "string" ? value : JSON.stringify(value));
}

/** A state as plain text: `Name: words` for each message, or the data. Every line ends with a line break. */
export function transcript(state: State): string {
  if (state.kind === "data") return `${inline(state.value)}\n`;
  return withoutForgedSpeakers(state.messages)
    .map((message) => `${speakerOf(message)}: ${oneLine(message.content)}\n`)
    .join("");
}

/** As `transcript`, with each message in quotes that its own text cannot close. */
export function quotedTranscript(state: State): string {
  if (state.kind === "data") return transcript(state);
  const quoted = (text: string): string => `"${oneLine(text).replace(/["“”„‟＂]/g, "'")}"`;
  return withoutForgedSpeakers(state.messages)
    .map((message) => `${speakerOf(message).replaceAll('"', "'")}: ${quoted(message.content)}\n`)
    .join("");
}

/** What a feature added to the chat, a line for each fact. It follows the transcript, which then stays cached. */
export function factLines(state: State): string {
  const facts = state.kind === "chat" ? Object.entries(state.facts ?? {}) : [];
  return facts
    .map(([name, value]) => `(${oneLine(`${name.replaceAll("_", " ")}: ${inWords(value)}`)})\n`)
    .join("");
}

/** `Mira (status: away); Dorn`. It takes fewer tokens than JSON, and small models are less put off by it. */
function inWords(value: Json): string {
  if (Array.isArray(value)) return value.map(inWords).join("; ");
  if (typeof value !== "object" || value === null) return String(value);
  const { name, ...rest } = value as JsonObject;
  const details = Object.entries(rest).map(([key, item]) => `${key.replaceAll("_", " ")}: ${inWords(item)}`);
  if (name === undefined) return details.join(", ");
  return details.length > 0 ? `${inWords(name)} (${details.join(", ")})` : inWords(name);
}
