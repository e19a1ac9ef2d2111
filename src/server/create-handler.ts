import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import * as z from "zod/mini";
import type { ProviderInfo } from "../client/asking-client";
import type { CallDefaults, ProviderChoice } from "../client/options";
import type { DecisionClient } from "../decision-client";
import { foreignDecider } from "../foreign/decide-foreign";
import { parseOptions, textSchema, wholeNumber } from "../validation/parse";
import { checkHost, checkKey, checkOrigin } from "./access";
import { answerOpenai } from "./openai-decisions";
import { readJson, tooLarge } from "./read-body";
import { overloaded, Refusal, toRefusal, toResponse } from "./refusal";
import { answerSystemOne } from "./system-one";

export interface HandlerOptions extends Pick<CallDefaults, "deadlineMs" | "depth" | "include"> {
  /** The key that callers must send as a bearer token, or several while you change it. Default: none, and then only loopback names are served. */
  apiKey?: string | readonly string[];
  /** The host names that it answers under, besides loopback. Default: with a key any, and else none. */
  allowedHosts?: readonly string[];
  /** The web pages that may call it, such as "https://app.example". Default: none. */
  allowedOrigins?: readonly string[];
  /** For a body, also once it is unpacked. Default: 4 MiB. */
  maxBodyBytes?: number;
  /** How many requests may be under way or waiting. More get 429. Default: 256. */
  maxPending?: number;
  /** The id of a registered provider. Callers cannot choose one. Default: the one that the client is using. */
  provider?: Extract<ProviderChoice["provider"], string>;
}

/** It never rejects. */
export type Handler = (request: Request) => Promise<Response>;

/** A load balancer may ask often, and a remote provider's check is a request. */
const HEALTH_HOLDS_MS = 1_000;

const originSchema = z.pipe(
  z
    .string()
    .check(
      z.refine(
        (text) => /^[a-z-]+:\/\/[^/]+\/?$/i.test(text),
        'expected an origin, such as "https://app.example"',
      ),
    ),
  z.transform((text) => text.toLowerCase().replace(/\/$/, "")),
);
const optionsSchema = z.looseObject({
  apiKey: z.optional(
    z.union([textSchema, z.array(textSchema).check(z.minLength(1))], "expected a key that is not blank"),
  ),
  allowedHosts: z._default(z.array(textSchema), []),
  allowedOrigins: z._default(z.array(originSchema), []),
  maxBodyBytes: z._default(wholeNumber(1, 2 ** 26), 4 * 2 ** 20),
  maxPending: z._default(wholeNumber(1, 100_000), 256),
});

/** Serves a client at `/v1/systemone`, `/v1/decisions`, `/v1/models` and `/health`, in any runtime that has `Request`. */
export function createHandler(client: DecisionClient, options: HandlerOptions = {}): Handler {
  const {
    apiKey = [],
    allowedHosts,
    allowedOrigins,
    maxBodyBytes,
    maxPending,
    ...call
  } = parseOptions(optionsSchema, options);
  const [decider, keys] = [foreignDecider(client, call), [apiKey].flat()];
  let pending = 0;
  let health: { until: number; provider: ReturnType<typeof inUse> } | undefined;
  const inUse = async (): Promise<ProviderInfo | undefined> =>
    (await client.providers()).find(({ id, active }) =>
      options.provider ? id === options.provider : active,
    );
  const provider = (): ReturnType<typeof inUse> => {
    if (!health || performance.now() > health.until)
      health = { until: performance.now() + HEALTH_HOLDS_MS, provider: inUse() };
    return health.provider;
  };
  const answering =
    (answer: typeof answerSystemOne) =>
    async ({ req: { raw } }: Context): Promise<Response> =>
      Response.json(await answer(decider, await readJson(raw, maxBodyBytes), raw.signal));

  const app = new Hono({ strict: false });
  app.onError((error) => toResponse(toRefusal(error)));
  app.notFound(() =>
    toResponse(new Refusal(404, "not_found", "This server has POST /v1/systemone and POST /v1/decisions.")),
  );
  app.get("/health", async () => {
    const { available = false, reason = "no_provider" } = (await provider()) ?? {};
    return available
      ? Response.json({ status: "ok" })
      : Response.json({ status: "unavailable", reason }, { status: 503 });
  });
  app.use(checkHost(allowedHosts, keys.length > 0), checkOrigin(allowedOrigins));
  if (allowedOrigins.length > 0) app.use(cors({ origin: allowedOrigins, exposeHeaders: ["retry-after"] }));
  app.use(checkKey(keys));
  app.on("GET", ["/v1/models", "/models"], async () => {
    const { id, model: name = id } = (await provider()) ?? {};
    const names = name ? [name] : [];
    return Response.json({
      models: names.map((one) => ({ name: one, description: "Served by yeanay.", release_date: "" })),
      object: "list",
      data: names.map((one) => ({ id: one, object: "model", created: 0, owned_by: "yeanay" })),
    });
  });
  // Before the body is read, so that the bodies in memory are bounded too.
  app.use(async (_, next) => {
    if (pending >= maxPending) throw overloaded();
    pending++;
    await next().finally(() => pending--);
  });
  app.use(bodyLimit({ maxSize: maxBodyBytes, onError: () => toResponse(tooLarge(maxBodyBytes)) }));
  app.on("POST", ["/v1/systemone", "/systemone"], answering(answerSystemOne));
  app.on("POST", ["/v1/decisions", "/decisions"], answering(answerOpenai));
  return async (request) => {
    try {
      return await app.fetch(request);
    } catch (error) {
      // An abort's reason need not be an Error, and Hono passes those on.
      return toResponse(toRefusal(error));
    }
  };
}
