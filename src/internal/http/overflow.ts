import { estimateTokens } from "../../window/estimate";
import { field, type HttpReply } from "./reply";

const OVERFLOW =
  /max_tokens_exceeded|exceeds? (?:the )?max_length|context[ _-](?:length|size|window|overflow|tokens)|model(?:'s)? context|maximum (?:model|context)|(?:prompt|input|state)\b.{0,60}(?:too (?:long|large)|exceeds?)|too many tokens|request too large|(?:has|is) [\d,]+ tokens/i;
/** How llama.cpp, Ollama, Strands decider, Open-Jev, vLLM and OpenAI word their limit, and the prompt's size. */
const LIMIT =
  /(?:batch size:|tokens; expected \d+\D{1,3}?|model has|(?:context (?:window|length|size)|max_length|maximum model length)(?: is| of)?(?: only)?)[ (=:]*(\d[\d,]*)/i;
const SIZE =
  /(?:input \(|prompt \d* ?(?:has|requires|of)|request(?:ed)? \(?|resulted in|prompt is) ?(\d[\d,]*) (?:context )?tokens/i;
/** The estimate of a window is rough, and the question needs room too. */
const SAFE_SHARE = 0.75;
const QUESTION_TOKENS = 128;
const LEAST_GUESSED_TOKENS = 512;

export function isOverflow({ status, complaint }: HttpReply): boolean {
  return status === 413 || OVERFLOW.test(complaint);
}

function stated({ body, complaint }: HttpReply, name: string, wording: RegExp): number | undefined {
  return (
    Number(field(field(body, "error"), name) ?? wording.exec(complaint)?.[1]?.replaceAll(",", "")) ||
    undefined
  );
}

/** The tokens that a server which refused a prompt says it takes. Words that it only quotes from `sent` do not count. */
export function statedContext(reply: HttpReply, sent = ""): number | undefined {
  const words = LIMIT.exec(reply.complaint)?.[0];
  return isOverflow(reply) && !(words && sent.includes(words)) ? stated(reply, "n_ctx", LIMIT) : undefined;
}

/** For a server that gives no number: a context that suits half of the window which it refused, if that was the cause. */
export function guessedContext(reply: HttpReply, sent: string, stateTokens = 0): number | undefined {
  const isWindowsFault = stateTokens >= LEAST_GUESSED_TOKENS && stateTokens > estimateTokens(sent) / 2;
  const isStated = LIMIT.test(reply.complaint) || reply.status === 429;
  return isOverflow(reply) && isWindowsFault && !isStated
    ? Math.ceil((stateTokens / 2 + QUESTION_TOKENS) / SAFE_SHARE)
    : undefined;
}

/** The size of window that suits a context. */
export function budgetFor(context: number): number {
  return Math.ceil(Math.max(context / 4, context * SAFE_SHARE - QUESTION_TOKENS));
}

/** The window to try next. Where the server gives no numbers, halving is a guess. */
export function smallerBudget(reply: HttpReply, stateTokens: number): number {
  const context = statedContext(reply);
  const share = Number(context) / Number(stated(reply, "n_prompt_tokens", SIZE));
  const guess = Math.min(stateTokens / 2, context ? budgetFor(context) : stateTokens);
  return Math.max(1, Math.floor(share > 0 && share <= 1 ? stateTokens * share * SAFE_SHARE : guess));
}
