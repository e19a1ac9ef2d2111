import { endsInReasoning } from "yeanay/internal";
import type { ChatReply, Completion, Position, ProviderRequest } from "yeanay/provider";
import type { Engine, Piece } from "../engine/engine";
import { nextToken } from "./readout";

/** Enough for "The final answer is: **yes**". Whatever follows the verdict is not worth waiting for. */
const ANSWER_TOKENS = 12;

/** Generates the likeliest reply, token by token. */
export async function completeChat(
  engine: Engine,
  input: { prompt: Piece[]; shared: Piece[] },
  { maxTokens }: Completion,
  request: ProviderRequest,
): Promise<ChatReply> {
  // Some templates open the reasoning themselves.
  let text = endsInReasoning(input.prompt.at(-1)?.text ?? "") ? "<think>" : "";
  const generated: number[] = [];
  const positions: Position[] = [];
  let sinceReasoning = 0;
  while (generated.length < maxTokens && sinceReasoning < ANSWER_TOKENS) {
    const { candidates, ends } = await nextToken(engine, { ...input, generated }, request);
    const [best] = candidates;
    if (!best || ends === "reply") break;
    generated.push(best.id);
    positions.push({ token: best.token, candidates });
    text += best.token;
    sinceReasoning = endsInReasoning(text) ? 0 : sinceReasoning + 1;
    if (ends === "context") break;
  }
  return { text, positions };
}
