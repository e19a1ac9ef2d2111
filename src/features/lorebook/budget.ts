import { estimateTokens } from "../../window/estimate";
import type { LoreRule } from "./entry";
import type { ScanOptions } from "./scan-types";

interface Candidate {
  readonly rule: LoreRule;
  readonly why: string;
  readonly text?: string;
}

const CHARACTERS_PER_TOKEN = 4;
const SILLY_TAVERN_SHARE = 0.25;

/** A book's limits on tokens and entries, spent as the application that it came from would. */
export class Budget<C extends Candidate> {
  /** SillyTavern ends a scan at the first entry that does not fit. */
  isClosed = false;
  readonly #isSillyTavern: boolean;
  readonly #count: (text: string) => number;
  readonly #isInNewestMessage: (candidate: C) => boolean;
  #tokens: number;
  #entries: number;

  constructor(
    options: Omit<ScanOptions, "entries" | "matches">,
    isInNewestMessage: (candidate: C) => boolean,
  ) {
    const { dialect, tokenBudget, contextSize, entryLimit, countTokens } = options;
    this.#isSillyTavern = dialect === "sillytavern";
    this.#count =
      countTokens ??
      (dialect === "marinara" ? ({ length }) => Math.ceil(length / CHARACTERS_PER_TOKEN) : estimateTokens);
    this.#isInNewestMessage = isInNewestMessage;
    this.#tokens =
      (tokenBudget ?? (this.#isSillyTavern && contextSize && Math.round(contextSize * SILLY_TAVERN_SHARE))) ||
      Number.POSITIVE_INFINITY;
    this.#entries = entryLimit || Number.POSITIVE_INFINITY;
  }

  /** Spends on a round's candidates, and gives those that there is no room for. */
  misfits(candidates: readonly C[]): Set<C> {
    const misfits = new Set<C>();
    if (!Number.isFinite(Math.min(this.#tokens, this.#entries))) return misfits;
    const ranked = candidates.map((candidate) => ({ candidate, rank: this.#rank(candidate) }));
    const direction = this.#isSillyTavern ? -1 : 1;
    ranked.sort((a, b) => a.rank - b.rank || direction * (a.candidate.rule.order - b.candidate.rule.order));
    for (const { candidate } of ranked) if (!this.#spend(candidate)) misfits.add(candidate);
    return misfits;
  }

  #rank(candidate: C): number {
    if (this.#isSillyTavern) return Number(candidate.why !== "sticky");
    return candidate.rule.constant ? 0 : this.#isInNewestMessage(candidate) ? 1 : 2;
  }

  #spend({ rule, text = "" }: C): boolean {
    if (rule.ignoreBudget) return true;
    const tokens = this.#count(text);
    const fits = this.#isSillyTavern ? tokens < this.#tokens : tokens <= this.#tokens;
    this.isClosed ||= !fits && this.#isSillyTavern;
    if (!fits || this.isClosed || this.#entries < 1) return false;
    this.#tokens -= tokens;
    this.#entries--;
    return true;
  }
}
