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
const PADDING = " 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6";

/** Sends this text as a prompt, and gives how many tokens the server says it read. */
type Count = (text: string) => Promise<number | undefined>;

/**
 * Ollama, LM Studio and KoboldCpp cut a prompt that overflows, and answer as if nothing had happened. This
 * gives the number of tokens that do fit if the prompt was cut, judging by how many the server says it read.
 */
export async function roomIfCut(
  completion: Completion,
  read: number | undefined,
  { kind, context }: Facts,
  count: Count,
): Promise<number | undefined> {
  // It refuses instead.
  if (kind === "llama.cpp") return undefined;
  const text = completion.messages.map(({ content }) => content).join("\n");
  if (!context) return read && (await looksCut(text, read, count)) ? read : undefined;
  const room = context - completion.maxTokens;
  // No token is shorter than a byte.
  if (new TextEncoder().encode(text).length + TEMPLATE_TOKENS < room) return undefined;
  if (!read) return estimateTokens(text) > room ? room : undefined;
  if (read >= room - SLACK || (read >= context / 4 && isTooFew(text, read))) return room;
  // Newer versions of Ollama keep half of the context.
  const isHalf = kind === "ollama" && Math.abs(read - context / 2) <= SLACK;
  return isHalf && (await staysAt(read, text, count)) ? room : undefined;
}

async function looksCut(text: string, read: number, count: Count): Promise<boolean> {
  if (read < SMALLEST_CUT) return false;
  // Contexts are nearly always a power of two, and so are their halves.
  const isRound =
    Math.abs(read - 2 ** Math.round(Math.log2(read))) <= SLACK && read < estimateTokens(text) * 0.9;
  return isTooFew(text, read) || (isRound && staysAt(read, text, count));
}

function isTooFew(text: string, read: number): boolean {
  return read < estimateTokens(text) * 0.8 && read < (text.match(PIECES)?.length ?? 0) * 0.9;
}

/** A whole prompt can have such a count by chance. Only a cut one keeps it when text is added. */
async function staysAt(read: number, text: string, count: Count): Promise<boolean> {
  const padded = (await count(text + PADDING)) ?? read;
  // A server that gives any prompt this count has not counted.
  return padded <= read + 1 && (await count(PADDING)) !== read;
}
