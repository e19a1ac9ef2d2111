/**
 * OpenAI's decisions endpoint.
 *
 * @module @yeanay/openai
 */
import { type ApiKey, type DecisionProvider, defineSystemOne, type RemoteOptions } from "yeanay/provider";
import { fromReply, toRequest } from "./wire";

export interface OpenaiOptions extends RemoteOptions {
  /** Your OpenAI key, or a function that is asked for it before each request. Default: `OPENAI_API_KEY`. */
  apiKey?: ApiKey;
  /** The address, or that of a gateway with the same endpoint. Default: `https://api.openai.com`. */
  baseUrl?: string | URL;
  /** Default: `gpt-6-luna`. */
  model?: string;
}

/** Asks OpenAI's decisions endpoint, all of a call's questions in one request. For chat completions, use `openaiCompatible`. */
export function openai(options: OpenaiOptions = {}): DecisionProvider {
  return defineSystemOne(
    {
      id: "openai",
      hostedAt: "https://api.openai.com",
      defaultModel: "gpt-6-luna",
      keyVariables: () => ["OPENAI_API_KEY"],
      endpointPath: (path) =>
        path.endsWith("/decisions") ? path : `${path.replace(/\/v1$/, "")}/v1/decisions`,
      endpointAdvice: "For a chat model, use openaiCompatible() instead. Otherwise check baseUrl.",
      limits: { tokens: 200_000, questions: 400 },
      settings: { tokenBudget: 30_000, concurrency: 32, timeLimitMs: 4_000 },
      dialect: { toRequest, fromReply },
    },
    options,
  );
}
