/**
 * Google's Gemini decision models.
 *
 * @module @yeanay/gemini
 */
import { field, type SystemOneBody, type SystemOneQuestion } from "yeanay/internal";
import {
  type ApiKey,
  type DecisionProvider,
  defineSystemOne,
  ProviderError,
  type RemoteOptions,
} from "yeanay/provider";

export interface GeminiOptions extends RemoteOptions {
  /** Your key, or a function that is asked for it before each request. Default: `GEMINI_API_KEY`, else `GOOGLE_API_KEY`. */
  apiKey?: ApiKey;
  /** The address, or that of your proxy to it. It may end in an API version. Default: `https://generativelanguage.googleapis.com/v1beta`. */
  baseUrl?: string | URL;
  /** Default: `gemini-decision-1`. */
  model?: string;
}

/** Asks a Gemini decision model, all of a call's questions in one request. */
export function gemini(options: GeminiOptions = {}): DecisionProvider {
  return defineSystemOne(
    {
      id: "gemini",
      hostedAt: "https://generativelanguage.googleapis.com",
      defaultModel: "gemini-decision-1",
      keyVariables: () => ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
      keyHeader: "x-goog-api-key",
      endpointPath: (path) =>
        path.endsWith("/decisions") ? path : `${path}${/\/v1\w*$/.test(path) ? "" : "/v1beta"}/decisions`,
      endpointAdvice: "Check baseUrl, and that the model is a decision model.",
      limits: { tokens: 200_000, textState: true, criteria: true },
      settings: { tokenBudget: 30_000, concurrency: 32 },
      dialect: { toRequest, fromReply },
    },
    options,
  );
}

function toRequest({ model, state, questions }: SystemOneBody): unknown {
  const named = Object.entries(questions).map(([name, question]) => [
    name,
    { ...question, criteria: criteriaOf(question) },
  ]);
  return { model, input: state, questions: Object.fromEntries(named) };
}

function criteriaOf({ type, criteria }: SystemOneQuestion): unknown {
  if (type === "noul")
    return criteria && { true_description: criteria.true, false_description: criteria.false };
  // A description may not be null.
  return type === "score"
    ? criteria
    : Object.fromEntries(Object.entries(criteria).map(([name, text]) => [name, text ?? name]));
}

function fromReply(reply: unknown): unknown {
  if (!field(field(reply, "prompt_feedback"), "block_reason")) return reply;
  throw new ProviderError(
    "blocked",
    "Google's filter blocked this text. Try other text, or another provider.",
  );
}
