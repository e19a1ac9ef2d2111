/**
 * Decision models through OpenRouter.
 *
 * @module @yeanay/openrouter
 */
import { type ApiKey, type DecisionProvider, defineSystemOne, type RemoteOptions } from "yeanay/provider";

export interface OpenrouterOptions extends RemoteOptions {
  /** Default: `OPENROUTER_API_KEY`. Without a key, questions are `unauthorized`. */
  apiKey?: ApiKey;
  /** Default: `https://openrouter.ai`. */
  baseUrl?: string | URL;
  /** A decision model, not a chat model. Default: `~typesafe/jev-latest`. */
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
