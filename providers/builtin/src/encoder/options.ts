import * as z from "zod/mini";
import { contextSizeSchema } from "../context-size";

/** The options of yeanay-multi that Node and browsers share. */
export interface EncoderOptions {
  /**
   * Allows a missing model to be downloaded. Until it is there, questions are unanswered, as `not_installed`;
   * await `client.ready()` to wait for it. Default: false.
   */
  download?: boolean;
  /** The tokens that the model holds, 256 to 32,768, of which 512 are for the question. Default: 4,096. */
  contextSize?: number;
  /** CPU threads for the model. Default: one for each core, and for yeanay-multi at most 4. */
  threads?: number;
  /**
   * The megabytes in which yeanay-multi keeps what it has read of all chats, 12 for each 1,000 tokens. Past it, the
   * chat that has waited longest is read again when its turn comes. Default: 256.
   */
  chatMemoryMb?: number;
}

/** The model's runs are short, so more threads would mostly wait for one another, and take cores from the host. */
export const MAX_DEFAULT_THREADS = 4;

export const encoderShape = {
  download: z._default(z.boolean(), false),
  contextSize: contextSizeSchema,
  threads: z.optional(z.int().check(z.gte(1))),
  chatMemoryMb: z._default(z.int().check(z.gte(1), z.lte(65_536)), 256),
};

/** What is left of `options` for `defineProvider()`, which refuses any that it does not know. */
export function without(options: object, own: object): object {
  return Object.fromEntries(Object.entries(options).filter(([name]) => !Object.hasOwn(own, name)));
}
