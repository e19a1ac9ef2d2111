import { estimateStateTokens } from "./estimate";
import type { ChatState, State } from "./state";

export interface Fitted<S extends State = State> {
  readonly state: S;
  readonly tokens: number;
}

/** No tokenizer packs prose tighter, so longer text is known not to fit without being counted. */
const MAX_CHARACTERS_PER_TOKEN = 16;

const graphemes = new Intl.Segmenter();

/**
 * A binary search for the largest cut of a state that fits. It yields each cut, and is told its size. The cuts are
 * numbered from 1: first ever longer tails of the newest message, then one older message more each.
 */
function* searchCuts<S extends State>(state: S, budget: number): Generator<S, Fitted<S> | undefined, number> {
  const lengths = state.kind === "chat" ? state.messages.map(({ content }) => content.length) : [];
  const newestLength = lengths.pop() ?? 1;
  let room = budget * MAX_CHARACTERS_PER_TOKEN;
  let high = Math.min(newestLength, room);
  room -= newestLength;
  for (const length of lengths.reverse()) {
    room -= length;
    if (room >= 0) high++;
  }
  let best: Fitted<S> | undefined;
  // The whole state is tried first.
  for (let low = 1, cut = high; low <= high; cut = (low + high) >> 1) {
    const part = (state.kind === "chat" ? cutChat(state, cut, newestLength) : state) as S;
    const tokens = yield part;
    if (tokens > budget) high = cut - 1;
    else low = cut + 1;
    // A tail shorter than the last character is empty, and tells the model nothing.
    if (tokens <= budget && (part.kind === "data" || part.messages.at(-1)?.content !== ""))
      best = { state: part, tokens };
  }
  return best;
}

function cutChat(state: ChatState, cut: number, newestLength: number): ChatState {
  const newest = state.messages.at(-1);
  if (!newest) return state;
  if (cut >= newestLength) return { ...state, messages: state.messages.slice(newestLength - cut - 1) };
  return { ...state, messages: [{ ...newest, content: tail(newest.content, cut) }] };
}

/** Whether fitting left out any of a state. */
export function isCut(whole: State, part: State): boolean {
  if (whole.kind === "data" || part.kind === "data") return false;
  return (
    part.messages.length < whole.messages.length || part.messages[0]?.content !== whole.messages[0]?.content
  );
}

/** At most the last `length` code units, starting on a whole character. */
export function tail(text: string, length: number): string {
  if (length >= text.length) return text;
  // Enough context for any real character, without segmenting a huge message.
  const end = text.slice(-length - 64);
  const start = end.length - length;
  const split = graphemes.segment(end).containing(start);
  return end.slice(!split || split.index === start ? start : split.index + split.segment.length);
}

/** Drops the oldest messages, then the start of the newest, until the estimate fits. Data is never cut. */
export function fitByEstimate<S extends State>(state: S, budget: number): Fitted<S> | undefined {
  const search = searchCuts(state, budget);
  let step = search.next();
  while (!step.done) step = search.next(estimateStateTokens(step.value));
  return step.value;
}

/** As {@link fitByEstimate}, with a provider's own tokenizer. */
export async function fitByCount(
  state: State,
  budget: number,
  count: (state: State) => number | Promise<number>,
): Promise<Fitted | undefined> {
  const search = searchCuts(state, budget);
  let step = search.next();
  while (!step.done) step = search.next(await count(step.value));
  return step.value;
}
