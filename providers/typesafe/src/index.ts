/**
 * TypeSafe's hosted decision models.
 *
 * @module @yeanay/typesafe
 */
import { type ApiKey, type DecisionProvider, defineSystemOne, type RemoteOptions } from "yeanay/provider";

export interface TypesafeOptions extends RemoteOptions {
  /**
   * Your TypeSafe key, or a function that is asked for it before each request. If it is missing or refused,
   * questions are unanswered, as `unauthorized`. Default: `TYPESAFE_API_KEY`, else `TYPESAFE_AI_API_KEY`.
   */
  apiKey?: ApiKey;
  /** The address. Default: `TYPESAFE_BASE_URL`, `TYPESAFE_AI_BASE_URL`, else `https://api.typesafe.ai`. */
  baseUrl?: string | URL;
  /** The model's name. Default: the environment variable `TYPESAFE_DEFAULT_MODEL`, else `jev-latest`. */
  model?: string;
}

/** Asks TypeSafe, all of a call's questions in one request. */
export function typesafe(options: TypesafeOptions = {}): DecisionProvider {
  return defineSystemOne(
    {
      id: "typesafe",
      hostedAt: "https://api.typesafe.ai",
      defaultModel: "jev-latest",
      keyVariables: () => ["TYPESAFE_API_KEY", "TYPESAFE_AI_API_KEY"],
      baseUrlVariables: ["TYPESAFE_BASE_URL", "TYPESAFE_AI_BASE_URL"],
      modelVariables: ["TYPESAFE_DEFAULT_MODEL"],
      // The service takes 64,000 real tokens; ours are estimated.
      limits: { tokens: 56_000, criteria: true },
      settings: { tokenBudget: 30_000, concurrency: 32 },
      usdPerInputToken: 0.042 / 1e6,
    },
    options,
  );
}
