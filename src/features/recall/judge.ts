import type { ProviderSettings } from "../../provider/contract";
import type { YesNoAnswer } from "../../questions/answer";
import type { Failure } from "../../questions/reason";
import type { TurnAccess } from "../../turn/for-features/turn-access";
import { estimateStateTokens, estimateTokens } from "../../window/estimate";
import { fitByEstimate } from "../../window/fit";
import type { WindowMessage } from "../../window/message";
import type { ChatState } from "../../window/state";
import { askStatements, type ModelOptions, notAsked } from "../asking";
import { numberedMemoryStatement, quotedMemoryStatement } from "../statements";

export const MAX_BATCH = 24;
const RECENT_MESSAGES = 4;
const MAX_RECENT_TOKENS = 1_500;
const MAX_STATE_TOKENS = 12_000;
const MIN_PASS_MS = 10_000;
const MAX_PASS_MS = 25_000;

const TOO_LARGE: Failure = {
  reason: "too_large",
  message: "This memory does not fit beside the chat. Shorten it, or raise the provider's tokenBudget.",
};
const LATE: Failure = {
  reason: "timeout",
  message: "Recall ran out of time before it reached this memory. Pass fewer, or use a faster model.",
};

interface JudgeOptions extends ModelOptions {
  readonly responders: readonly string[];
  /** For all passes together. */
  readonly deadlineMs: number;
}

/** Asks which texts help with the reply, in batches that fit the model and the time. */
export class Judge {
  /** The messages that the texts are judged against. */
  readonly recent: readonly WindowMessage[];
  readonly #turn: TurnAccess;
  readonly #options: JudgeOptions;
  readonly #settings: ProviderSettings | undefined;
  readonly #budget: number;
  readonly #endsAt: number;

  constructor(turn: TurnAccess, options: JudgeOptions) {
    this.#turn = turn;
    this.#options = options;
    this.#settings = turn.settings(options.provider);
    this.#budget = Math.min(MAX_STATE_TOKENS, this.#settings?.tokenBudget ?? MAX_STATE_TOKENS);
    this.#endsAt = performance.now() + options.deadlineMs;
    const chat = { kind: "chat", messages: turn.window(RECENT_MESSAGES) } as const;
    const room = Math.min(MAX_RECENT_TOKENS, Math.floor(this.#budget / 3));
    this.recent = fitByEstimate(chat, room)?.state.messages ?? [];
  }

  /** One pass: an answer for each text, in order. */
  async pass(texts: readonly string[]): Promise<YesNoAnswer[]> {
    const { provider, threshold } = this.#options;
    const expectedMs = texts.length * (this.#settings?.timeLimitMs ?? 0);
    const allowedMs = Math.min(MAX_PASS_MS, Math.max(MIN_PASS_MS, 1.5 * expectedMs));
    const endsAt = Math.min(this.#endsAt, performance.now() + allowedMs);
    const answers: YesNoAnswer[] = texts.map(() => notAsked(TOO_LARGE));
    for (const places of this.#batches(texts)) {
      const batch = places.map((place) => (texts[place] as string).toWellFormed());
      const deadlineMs = endsAt - performance.now();
      const call = { source: "recall", provider, threshold, deadlineMs, state: this.#state(batch) };
      const given = deadlineMs >= 1 ? await askStatements(this.#turn, this.#statements(batch), call) : [];
      for (const [index, place] of places.entries()) answers[place] = given[index] ?? notAsked(LATE);
    }
    return answers;
  }

  /** The places of the texts, batch by batch. One that would not fit even alone is in none. */
  #batches(texts: readonly string[]): number[][] {
    const room = this.#budget - estimateStateTokens(this.#state([]));
    const batches: number[][] = [];
    let left = 0;
    for (const [place, text] of texts.entries()) {
      const tokens = estimateTokens(`${JSON.stringify({ number: MAX_BATCH, text })},`);
      if (tokens > room) continue;
      if (tokens > left || batches.at(-1)?.length === MAX_BATCH) {
        batches.push([]);
        left = room;
      }
      batches.at(-1)?.push(place);
      left -= tokens;
    }
    return batches;
  }

  #state(batch: readonly string[]): ChatState {
    const chat = { kind: "chat", messages: this.recent } as const;
    if (this.#settings?.briefStatements) return chat;
    const memories = batch.map((text, index) => ({ number: index + 1, text }));
    const responding = this.#options.responders.map((name) => name.toWellFormed());
    return { ...chat, facts: { responding_characters: responding, memories } };
  }

  #statements(batch: readonly string[]): string[] {
    const responders = this.#options.responders.join(" or ") || "the assistant";
    return this.#settings?.briefStatements
      ? batch.map((text) => quotedMemoryStatement(text, responders))
      : batch.map((_, index) => numberedMemoryStatement(index + 1, responders));
  }
}

/** The places of the items that passed, best first, and then of those without an answer, in their own order. */
export function byMerit(answers: readonly (YesNoAnswer | undefined)[]): { passed: number[]; open: number[] } {
  const places = [...answers.keys()];
  const probability = (place: number): number => answers[place]?.probability ?? 0;
  return {
    passed: places.filter((place) => answers[place]?.yes).sort((a, b) => probability(b) - probability(a)),
    open: places.filter((place) => answers[place]?.status !== "answered"),
  };
}
