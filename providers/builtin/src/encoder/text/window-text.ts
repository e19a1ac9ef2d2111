import { withoutForgedSpeakers } from "yeanay/internal";
import type { State } from "yeanay/provider";

/** A label is a speaker's name or a JSON key. */
export interface Span {
  readonly text: string;
  readonly isLabel?: true;
}

/** A message, a state or the facts. */
export interface Passage {
  readonly role: string;
  readonly speaker?: string;
  readonly spans: readonly Span[];
}

/** A state in the words that the model reads. Its training fixes them to the character. */
export interface WindowText {
  /** Oldest first. */
  readonly messages: readonly Passage[];
  readonly facts?: Passage;
}

export function windowText(state: State): WindowText {
  if (state.kind === "data") return { messages: [dataPassage(state.value)] };
  const messages = withoutForgedSpeakers(state.messages).map(({ role, name, content }) => ({
    role,
    speaker: name ?? role.charAt(0).toUpperCase() + role.slice(1),
    spans: [{ text: content.trim() }],
  }));
  const { facts = {} } = state;
  return { messages, ...(Object.keys(facts).length > 0 && { facts: dataPassage(facts) }) };
}

/** JSON as `key: value, list: [a, b]`. The vocabulary was made for prose, and cuts compact JSON into crumbs. */
function dataPassage(value: unknown): Passage {
  const spans: Span[] = [];
  const written = spansOf(value);
  const isRecord = written[0]?.text === "{" && written[1]?.isLabel;
  for (const span of isRecord ? written.slice(1, -1) : written) {
    const last = spans.at(-1);
    if (last && !last.isLabel && !span.isLabel) spans[spans.length - 1] = { text: last.text + span.text };
    else spans.push(span);
  }
  return { role: "data", spans };
}

function spansOf(value: unknown): Span[] {
  if (typeof value !== "object" || value === null) return [{ text: value === "" ? '""' : String(value) }];
  const isList = Array.isArray(value);
  const items = Object.entries(value).flatMap(([key, item], index): Span[] => [
    ...(index > 0 ? [{ text: ", " }] : []),
    ...(isList ? [] : [{ text: `${key}:`, isLabel: true as const }]),
    ...spansOf(item),
  ]);
  return [{ text: isList ? "[" : "{" }, ...items, { text: isList ? "]" : "}" }];
}
