import { estimateTokens } from "yeanay/internal";
import type { Completion } from "yeanay/provider";
import type { Facts } from "./server-facts";

/** How near a limit a cut prompt lands: servers keep a few tokens for the template or the reply. */
const SLACK = 8;
/** What a chat template adds to the text, at most. */
const TEMPLATE_TOKENS = 256;
/** Half of the smallest context worth running. A count below it is a placeholder, not a cut. */
const SMALLEST_CUT = 250;
/** Pieces of text of which hardly any tokenizer joins two. */
const PIECES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]{1,3}|\p{L}{1,10}|\p{N}{1,3}/gu;

/**
 * Ollama, LM Studio and KoboldCpp cut a prompt that overflows, and answer as if nothing had happened. This
 * gives the number of tokens that do fit if the prompt was cut, judging by how many the server says it read.
 */
export function roomIfCut(
  completion: Completion,
  read: number | undefined,
  facts: Facts,
): number | undefined {
  const { kind, context } = facts;
  // It refuses instead.
  if (kind === "llama.cpp") return undefined;
  const text = completion.messages.map(({ content }) => content).join("\n");
  if (!context) return read && read >= SMALLEST_CUT && looksCut(text, read) ? read : undefined;
  const room = context - completion.maxTokens;
  // No token is shorter than a byte.
  if (new TextEncoder().encode(text).length + TEMPLATE_TOKENS < room) return undefined;
  if (!read) return estimateTokens(text) > room ? room : undefined;
  // Newer versions of Ollama keep half of the context.
  const halved = kind === "ollama" && Math.abs(read - context / 2) <= SLACK;
  return read >= room - SLACK || halved || (read >= context / 4 && isTooFew(text, read)) ? room : undefined;
}

/** Contexts are nearly always a power of two, and so are their halves. */
function looksCut(text: string, read: number): boolean {
  const nearRoundSize = Math.abs(read - 2 ** Math.round(Math.log2(read))) <= SLACK;
  return isTooFew(text, read) || (nearRoundSize && read < estimateTokens(text) * 0.9);
}

function isTooFew(text: string, read: number): boolean {
  return read < estimateTokens(text) * 0.8 && read < (text.match(PIECES)?.length ?? 0) * 0.9;
}
