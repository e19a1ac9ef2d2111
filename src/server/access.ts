import type { MiddlewareHandler } from "hono";
import { digest } from "../hashing/digest";
import { Refusal } from "./refusal";

export function isLoopback(hostname: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);
}

/** Another site can point its own name at 127.0.0.1. A key stops that too, so with one any name will do unless some are listed. */
export function checkHost(allowed: readonly string[], hasKey: boolean): MiddlewareHandler {
  const names = allowed.map(withoutPort);
  return async ({ req }, next) => {
    const name = withoutPort(req.header("host") ?? new URL(req.url).host);
    if (isLoopback(name) || names.includes(name) || (hasKey && names.length === 0)) return next();
    throw new Refusal(
      403,
      "permission_error",
      "This server does not answer under that host name. Add it to allowedHosts (--allow-host).",
    );
  };
}

function withoutPort(host: string): string {
  return host.trim().toLowerCase().replace(/:\d+$/, "");
}

/** Any page can post to loopback, and only a browser sends `Origin`. */
export function checkOrigin(allowed: readonly string[]): MiddlewareHandler {
  return async ({ req }, next) => {
    const origin = req.header("origin");
    if (origin === undefined || allowed.includes(origin)) return next();
    throw new Refusal(
      403,
      "permission_error",
      "Pages of that origin may not call this server. Add it to allowedOrigins (--allow-origin).",
    );
  };
}

export function checkKey(keys: readonly string[]): MiddlewareHandler {
  // By digest, so that the time of a comparison says nothing about a key.
  const digests = new Set(keys.map(digest));
  return async ({ req }, next) => {
    const given = /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1] ?? req.header("x-api-key");
    if (keys.length === 0 || (given && digests.has(digest(given.trim())))) return next();
    throw new Refusal(401, "authentication_error", "Send the server's key as a bearer token.");
  };
}
