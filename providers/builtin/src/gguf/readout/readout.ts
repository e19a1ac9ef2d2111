import type { ProviderRequest, Reading, State } from "yeanay/provider";
import type { Engine, NextToken, NextTokenInput, Piece } from "../engine/engine";

/** How one kind of model is asked. */
export interface Readout {
  /** What every prompt about a state begins with, up to the end of its last message. */
  start(state: State): Piece[];
  answer(request: ProviderRequest): Promise<Reading[]>;
}

/** One engine call on a request's behalf. */
export async function nextToken(
  engine: Engine,
  input: NextTokenInput,
  request: ProviderRequest,
): Promise<NextToken> {
  const next = await engine.next(input, { signal: request.signal, extendTimeLimit: request.extendTimeLimit });
  const { promptTokens, readTokens, candidates } = next;
  const isPrompt = !input.generated?.length;
  request.addUsage({
    outputTokens: 1,
    ...(isPrompt && { inputTokens: promptTokens, cachedTokens: Math.max(0, promptTokens - readTokens) }),
  });
  request.debug(candidates);
  return next;
}
