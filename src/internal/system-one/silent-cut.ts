import { ProviderError } from "../../policy/provider-error";
import type { RemoteServer, RequestContext } from "../http/remote-server";
import { field } from "../http/reply";

/** No estimate is more than this many times too low. */
const MAX_UNDERESTIMATE = 5;
const SMALLEST_WINDOW = 512;

/**
 * Strands decider cuts the end off a state that overflows, which is the newest message, and answers anyway.
 * Its token count gives that away.
 */
export class SilentCutGuard {
  #maxLength: number | undefined;

  /** The error to give if the reply counts a full window. For one question that proves a cut, for several not. */
  async suspect(
    server: RemoteServer,
    body: unknown,
    context: RequestContext,
  ): Promise<ProviderError | undefined> {
    const { stateTokens = 0, signal } = context;
    const read = Number(field(field(body, "usage"), "input_tokens"));
    const isStrands = field(body, "latency_ms") !== undefined;
    if (!isStrands || !(read >= SMALLEST_WINDOW)) return undefined;
    if (this.#maxLength === undefined) {
      const health = await server.probe("/health", signal);
      this.#maxLength = health && Number(field(health.body, "max_length"));
    }
    const maxLength = this.#maxLength;
    if (!maxLength || Math.min(read, stateTokens * MAX_UNDERESTIMATE) < maxLength) return undefined;
    return new ProviderError(
      "too_large",
      `${server.who} cut the state to fit its ${maxLength} tokens. Lower tokenBudget.`,
      { tokenBudget: Math.floor(Math.min(stateTokens, maxLength) * 0.55) },
    );
  }
}
