import { outcomesOf, type Question } from "../../questions/question";
import { estimateTokens } from "../../window/estimate";
import type { State } from "../../window/state";
import { wireQuestion, wireState } from "./wire";

/** What one request may hold. */
export interface RequestLimits {
  readonly questions?: number;
  /** Estimated, for the state and the questions together. */
  readonly tokens?: number;
  readonly bytes?: number;
  /** The most options that every server of the kind takes. A wider choice travels alone, as it may be refused. */
  readonly options?: number;
  /** Where it is known, the most options or levels that this server takes. Beyond it, each is asked as a statement. */
  readonly mostOptions?: number;
  /** Whether a yes/no question may have criteria. Else they are added to its statement. */
  readonly criteria?: boolean;
  /** Whether the state must be text. */
  readonly textState?: boolean;
}

/** What Ollama, vLLM and Strands decider, the strictest self-hosted servers, take. The bytes leave room for the envelope. */
export const PORTABLE_LIMITS: RequestLimits = { questions: 64, bytes: 62 * 1024, options: 24 };

const encoder = new TextEncoder();

export function isWide(question: Question, { options = Number.POSITIVE_INFINITY }: RequestLimits): boolean {
  return question.kind !== "yesNo" && outcomesOf(question).length > options;
}

/** Cuts questions into as few requests as the limits allow, in order. */
export function splitToFit(
  questions: readonly Question[],
  state: State,
  limits: RequestLimits,
): Question[][] {
  const sizeOf = (json: unknown): number => {
    const text = JSON.stringify(json);
    return limits.bytes ? encoder.encode(text).length : estimateTokens(text);
  };
  const left = (limits.bytes ?? limits.tokens ?? Number.POSITIVE_INFINITY) - sizeOf(wireState(state));
  // If the state alone is over the limit, either this server has none or the window will be shrunk.
  const room = left > 0 ? left : Number.POSITIVE_INFINITY;
  const batches: Question[][] = [];
  let batch: Question[] = [];
  let used = 0;
  for (const question of questions) {
    const size = sizeOf({ q000: wireQuestion(question) });
    const [first] = batch;
    const full = batch.length === limits.questions || used + size > room;
    if (!first || full || isWide(first, limits) || isWide(question, limits)) {
      batch = [];
      used = 0;
      batches.push(batch);
    }
    batch.push(question);
    used += size;
  }
  return batches;
}
