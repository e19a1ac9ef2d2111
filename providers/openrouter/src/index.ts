/**
 * Decision models through OpenRouter.
 *
 * @module @yeanay/openrouter
 */

import { parseOptions } from "yeanay/internal";
import { type ApiKey, type DecisionProvider, defineSystemOne, type RemoteOptions } from "yeanay/provider";
import * as z from "zod/mini";
import { isJev, listedContext, traitsOf } from "./models";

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
  /** "deny" uses only hosts that do not store or train on what they are sent. Default: your account's setting. */
  dataCollection?: "allow" | "deny";
  /** Uses only hosts that retain nothing. With none for the model, questions are unanswered, as `blocked`. Default: your account's setting. */
  zeroDataRetention?: boolean;
}

const policySchema = z.looseObject({
  dataCollection: z.optional(z.enum(["allow", "deny"])),
  zeroDataRetention: z.optional(z.boolean()),
});
const DEFAULT_MODEL = "~typesafe/jev-latest";

function rootPath(path: string): string {
  return path.replace(/(?:\/api)?(?:\/(?:v1|alpha))?(?:\/(?:chat\/completions|systemone|decisions))?$/, "");
}

function endpointPath(path: string, model = ""): string {
  if (path.endsWith("/decisions") || (path.endsWith("/systemone") && isJev(model))) return path;
  return rootPath(path) + (isJev(model) ? "/api/v1/systemone" : "/api/alpha/decisions");
}

/** Asks a decision model on OpenRouter, all of a call's questions in one request. */
export function openrouter(options: OpenrouterOptions = {}): DecisionProvider {
  const { dataCollection, zeroDataRetention, ...rest } = parseOptions(policySchema, options);
  const provider = { data_collection: dataCollection, zdr: zeroDataRetention };
  const hasPolicy = dataCollection !== undefined || zeroDataRetention !== undefined;
  const model = `${options?.model ?? ""}`.trim() || DEFAULT_MODEL;
  return defineSystemOne(
    {
      id: "openrouter",
      hostedAt: "https://openrouter.ai",
      defaultModel: DEFAULT_MODEL,
      rootPath,
      keyVariables: () => ["OPENROUTER_API_KEY"],
      endpointPath,
      endpointAdvice: "For a chat model, use openaiCompatible() instead. Otherwise check baseUrl.",
      ...(hasPolicy && { dialect: { toRequest: (body) => ({ ...body, provider }) } }),
      ...traitsOf(model),
      ...(!isJev(model) && { lookUpContext: listedContext }),
    },
    rest,
  );
}
