import { HUB } from "../catalogue/base-models";

const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

export function hubOrigin(): string {
  return process.env.HF_ENDPOINT?.trim().replace(/\/+$/, "") || HUB;
}

/**
 * The `fetch` for downloads: the host's, else one that follows the proxy variables, as Node's own does not. `HF_TOKEN`
 * goes to the hub alone, and `fetch` drops it on a redirect to another origin.
 */
export function downloadFetch(given: typeof fetch | undefined): typeof fetch {
  return (url, init) => {
    const token = process.env.HF_TOKEN?.trim();
    const headers = new Headers(init?.headers);
    if (token && /^[!-~]+$/.test(token) && new URL(String(url)).origin === new URL(hubOrigin()).origin)
      headers.set("authorization", `Bearer ${token}`);
    const hasProxy = PROXY_VARIABLES.some((name) => process.env[name]?.trim());
    return (given ?? (hasProxy ? throughProxy : globalThis.fetch))(url, {
      ...init,
      headers: Object.fromEntries(headers),
    });
  };
}

const throughProxy: typeof fetch = async (url, init) => {
  const { EnvHttpProxyAgent, fetch } = await import("undici");
  return fetch(String(url), {
    ...(init as object),
    dispatcher: new EnvHttpProxyAgent({ pipelining: 0 }),
  }) as never;
};

/** How long a throttled download should wait, by `Retry-After` or by Hugging Face's `RateLimit`. */
export function throttledMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? /\bt=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] ?? "";
  const ms = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
