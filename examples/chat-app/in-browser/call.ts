import { builtin, modelInfo } from "@yeanay/builtin/web";
import { DecisionClient } from "yeanay";
import { createApi } from "../api";

/** Set by vite.config.ts. */
declare const HUB: string | undefined;

const client = new DecisionClient({ provider: builtin() });

const api = createApi(client, {
  offer: async () => modelInfo,
  // Only this provider may download, so nothing is fetched until the user has agreed.
  async install(signal, onProgress) {
    const installing = new DecisionClient({ provider: builtin({ download: true, hub: HUB }) });
    installing.on("progress", onProgress);
    const { available, message } = await installing.ready({ signal });
    await installing.dispose();
    return { ok: available, message };
  },
});

/** Answers the page's calls in the page itself. */
export async function call(
  name: string,
  body: unknown = {},
  signal: AbortSignal = new AbortController().signal,
): Promise<unknown> {
  const result = await api[name]?.(body, signal);
  signal.throwIfAborted();
  return result;
}
