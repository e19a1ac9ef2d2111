import * as z from "zod/mini";
import { wholeNumber } from "../validation/parse";
import { type AnyMessage, MAX_DEPTH } from "./message";

export const MAX_TOKEN_BUDGET = 30_000;

// Only the messages that reach a window are checked, so that a long chat costs nothing.
export const messagesSchema = z.custom<readonly AnyMessage[]>(Array.isArray, "expected an array of messages");

export const selectionShape = {
  char: z.optional(z.string()),
  user: z.optional(z.string()),
  depth: z.optional(wholeNumber(1, MAX_DEPTH)),
  include: z.optional(z.array(z.enum(["system", "tool"]))),
};
