import { sum } from "../../policy/odds";
import { ProviderError } from "../../policy/provider-error";
import type { Question } from "../../questions/question";
import { estimateTokens } from "../../window/estimate";
import type { Errand, RemoteServer } from "../http/remote-server";
import { field } from "../http/reply";

/** No estimate is more than this many times too low. */
const MAX_UNDERESTIMATE = 4;
const QUESTION_FRAME_TOKENS = 100;

/**
 * Strands decider cuts the end off a state that overflows, which is the newest message, and answers anyway.
 * Its token count gives that away.
 */
export class SilentCutGuard {
  #maxLength: number | undefined;

  async check(
    server: RemoteServer,
    body: unknown,
    questions: readonly Question[],
    errand: Errand,
  ): Promise<void> {
    const { stateTokens, signal } = errand;
    const isStrands = field(body, "latency_ms") !== undefined;
    if (!isStrands || !stateTokens || stateTokens < 128) return;
    if (this.#maxLength === undefined) {
      const health = await server.probe("/health", signal);
      this.#maxLength = health && Number(field(health.body, "max_length"));
    }
    const maxLength = this.#maxLength ?? Number.NaN;
    const read = Number(field(field(body, "usage"), "input_tokens"));
    if (!(stateTokens * MAX_UNDERESTIMATE >= maxLength && filledWindow(read, maxLength, questions))) return;
    throw new ProviderError(
      "too_large",
      `${server.who} cut the state to fit its ${maxLength} tokens. Lower tokenBudget.`,
      { tokenBudget: Math.floor(Math.min(stateTokens, maxLength) * 0.55) },
    );
  }
}

/** The count holds the state either once, or once for each question. */
function filledWindow(read: number, maxLength: number, questions: readonly Question[]): boolean {
  const sizes = questions.map(
    (question) => QUESTION_FRAME_TOKENS + 2 * estimateTokens(JSON.stringify(question)),
  );
  const once = read <= maxLength + sum(sizes);
  const each = read >= questions.length * (maxLength - Math.max(...sizes));
  return read >= maxLength && (once || each);
}
