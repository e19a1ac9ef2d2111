/**
 * Decision models through OpenRouter.
 *
 * @module @yeanay/openrouter
 */
import { type ApiKey, type DecisionProvider, defineSystemOne, type RemoteOptions } from "yeanay/provider";

export interface OpenrouterOptions extends RemoteOptions {
  /**
   * Your OpenRouter key, or a function that is asked for it before each request. If it is missing or refused,
   * questions are unanswered, as `unauthorized`. Default: the environment variable `OPENROUTER_API_KEY`.
   */
  apiKey?: ApiKey;
  /** The service's address, or that of your proxy to it. Default: `https://openrouter.ai`. */
  baseUrl?: string | URL;
  /** A decision model's name; for a chat model, use `openaiCompatible`. Default: `~typesafe/jev-latest`. */
  model?: string;
}

function endpointPath(path: string): string {
  if (/\/(?:systemone|decisions)$/.test(path)) return path;
  return `${path.replace(/(?:\/api)?(?:\/(?:v1|alpha))?(?:\/chat\/completions)?$/, "")}/api/v1/systemone`;
}

/** Asks a decision model on OpenRouter, all of a call's questions in one request. */
export function openrouter(options: OpenrouterOptions = {}): DecisionProvider {
  return defineSystemOne(
    {
      id: "openrouter",
      hostedAt: "https://openrouter.ai",
      defaultModel: "~typesafe/jev-latest",
      keyVariables: () => ["OPENROUTER_API_KEY"],
      endpointPath,
      endpointAdvice: "For a chat model, use openaiCompatible() instead. Otherwise check baseUrl.",
      // The smallest context among the decision models there.
      limits: { tokens: 32_000 },
      settings: { tokenBudget: 30_000, concurrency: 32 },
    },
    options,
  );
}
