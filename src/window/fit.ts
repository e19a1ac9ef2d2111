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
 * A binary search for the largest cut of a state that fits. The cuts are numbered from 1: first ever longer
 * tails of the newest message, then one older message more each. The whole state is tried first.
 */
class CutSearch<S extends State> {
  best: Fitted<S> | undefined;
  readonly #state: S;
  readonly #budget: number;
  readonly #newestLength: number;
  #low = 1;
  #high: number;
  #cut: number;

  constructor(state: S, budget: number) {
    this.#state = state;
    this.#budget = budget;
    const lengths = state.kind === "chat" ? state.messages.map(({ content }) => content.length) : [];
    let room = budget * MAX_CHARACTERS_PER_TOKEN;
    this.#newestLength = lengths.pop() ?? 1;
    this.#high = Math.min(this.#newestLength, room);
    room -= this.#newestLength;
    for (const length of lengths.reverse()) {
      room -= length;
      if (room >= 0) this.#high++;
    }
    this.#cut = this.#high;
  }

  /** The next cut to count, or nothing once `best` is final. */
  candidate(): S | undefined {
    if (this.#low > this.#high) return undefined;
    const state: State = this.#state;
    return (state.kind === "chat" ? cutChat(state, this.#cut, this.#newestLength) : state) as S;
  }

  record(state: S, tokens: number): void {
    if (tokens <= this.#budget) {
      // A tail shorter than the last character is empty, and tells the model nothing.
      if (state.kind === "data" || state.messages.at(-1)?.content !== "") this.best = { state, tokens };
      this.#low = this.#cut + 1;
    } else this.#high = this.#cut - 1;
    this.#cut = (this.#low + this.#high) >> 1;
  }
}

function cutChat(state: ChatState, cut: number, newestLength: number): ChatState {
  const newest = state.messages.at(-1);
  if (!newest) return state;
  if (cut >= newestLength) return { ...state, messages: state.messages.slice(newestLength - cut - 1) };
  return { ...state, messages: [{ ...newest, content: tail(newest.content, cut) }] };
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
  const search = new CutSearch(state, budget);
  for (let cut = search.candidate(); cut; cut = search.candidate())
    search.record(cut, estimateStateTokens(cut));
  return search.best;
}

/** As {@link fitByEstimate}, with a provider's own tokenizer. */
export async function fitByCount(
  state: State,
  budget: number,
  count: (state: State) => number | Promise<number>,
): Promise<Fitted | undefined> {
  const search = new CutSearch(state, budget);
  for (let cut = search.candidate(); cut; cut = search.candidate()) search.record(cut, await count(cut));
  return search.best;
}
