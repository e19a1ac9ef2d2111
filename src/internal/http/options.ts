import * as z from "zod/mini";
import type { ProviderOptions } from "../../provider/define-provider";
import { functionSchema } from "../../validation/parse";

/** A key, or a function that is asked for it before each request. If that yields nothing, so does the request. */
export type ApiKey = string | (() => string | null | undefined | Promise<string | null | undefined>);

/** The options of every provider that talks to a server. */
export interface RemoteOptions extends ProviderOptions {
  /** The server's address, with or without a trailing slash, `/v1` or the endpoint's path. */
  baseUrl?: string | URL;
  /** The model's name on that server. */
  model?: string;
  /**
   * The key, or a function that is asked for it before each request. It is sent as a bearer token, and only
   * to the origin of `baseUrl`. If it is refused, or the function gives none, questions are unanswered, as
   * `unauthorized`. Default: none, but a hosted service reads its own variable, such as `OPENAI_API_KEY`, for its own address.
   * @example apiKey: () => account.apiKey
   */
  apiKey?: ApiKey;
  /** Sent with every request. An `Authorization` header here takes the place of the key. */
  headers?: Readonly<Record<string, string | undefined>> | Headers;
  /** Used in place of the global `fetch`, as for a proxy. It is given a `Request`, and options to pass on. */
  fetch?: typeof fetch;
  /** Whether `baseUrl` may name another computer on a private network. Default: false, which throws. */
  allowLocalNetwork?: boolean;
}

/** The options of a provider whose server the host chooses. */
export interface OwnServerOptions extends RemoteOptions {
  /** The server's address, such as "http://localhost:11434". `/v1` is optional. An invalid one throws. */
  baseUrl: string | URL;
  /** Another account, whose key is used if there is no `apiKey` and its origin is that of `baseUrl`. */
  borrowKeyFrom?: { baseUrl: string | URL; apiKey?: ApiKey };
  /** Whether requests cost money, so none is sent ahead. Default: true on the internet or Ollama's cloud. */
  billed?: boolean;
}

const address = z.union(
  [z.string(), z.instanceof(URL)],
  "expected an address, such as http://localhost:8080",
);
const apiKey = z.nullish(
  z.union([z.string(), functionSchema<Exclude<ApiKey, string>>()], "expected a string or a function"),
);

/** Loose, because `defineProvider` checks the rest. */
export const remoteSchema = z.looseObject({
  baseUrl: z.nullish(address),
  model: z.nullish(z.string().check(z.trim())),
  apiKey,
  headers: z.optional(
    z.union(
      [z.instanceof(Headers), z.record(z.string(), z.optional(z.string()))],
      "expected an object of strings",
    ),
  ),
  fetch: z.optional(functionSchema<typeof fetch>()),
  allowLocalNetwork: z.optional(z.boolean()),
  borrowKeyFrom: z.optional(z.object({ baseUrl: address, apiKey })),
  billed: z.optional(z.boolean()),
});

/** The first of these environment variables that is not blank, where there is an environment. */
export function fromEnvironment(names: readonly string[] = []): string | undefined {
  return names.map((name) => globalThis.process?.env?.[name]?.trim()).find(Boolean);
}
