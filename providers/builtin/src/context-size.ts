import * as z from "zod/mini";

/** What the context keeps free for the prompt's frame and the question. */
const QUESTION_TOKENS = 512;
const SMALLEST_BUDGET = 256;
export const CONTEXT_SIZE = 4_096;

export const contextSizeSchema = z._default(z.int().check(z.gte(256), z.lte(32_768)), CONTEXT_SIZE);

export function tokenBudgetOf(contextSize: number): number {
  return Math.max(SMALLEST_BUDGET, contextSize - QUESTION_TOKENS);
}
