import { compile, type DecisionClient, lint } from "yeanay";
import { parseOptions } from "yeanay/internal";
import type { Progress } from "yeanay/provider";
import * as z from "zod/mini";
import type { Api } from "./serve";

/** How the built-in model is installed, which differs between a server and a page. */
export interface Installer {
  /** What to show before the download, if the model is missing. */
  offer(): Promise<{ licence: string; downloadBytes: number } | undefined>;
  install(
    signal: AbortSignal,
    onProgress: (progress: Progress) => void,
  ): Promise<{ ok: boolean; message?: string }>;
}

const providerSchema = z.object({ provider: z.nullable(z.string()) });
const chatSchema = z.extend(providerSchema, {
  char: z.string(),
  user: z.string(),
  messages: z.array(z.object({ role: z.string(), content: z.string() })),
});
const draftSchema = z.extend(chatSchema, { draft: z.string() });
const turnSchema = z.extend(chatSchema, { template: z.string(), snapshot: z.optional(z.string()) });

/**
 * Everything that the page asks of yeanay. The server keeps no chat: the page sends its messages and the last
 * snapshot with each turn. `notSetUp` says, by id, why a provider is not registered.
 */
export function createApi(
  client: DecisionClient,
  installer?: Installer,
  notSetUp: Readonly<Record<string, string>> = {},
): Api {
  let step = "";
  return {
    async providers() {
      const registered = await client.providers();
      const missing = registered.some((each) => each.id === "builtin" && !each.available);
      const install = missing && (await installer?.offer());
      return [
        ...registered.map((each) => (each.id === "builtin" && install ? { ...each, install } : each)),
        ...Object.entries(notSetUp).map(([id, message]) => ({ id, available: false, message })),
      ];
    },

    test: (body, signal) => client.test({ ...parseOptions(providerSchema, body), signal }),

    prepare: (body, signal) => client.prepare({ ...parseOptions(draftSchema, body), signal }),

    async turn(body, signal) {
      const { template, ...chat } = parseOptions(turnSchema, body);
      const compiled = compile(template);
      const turn = client.turn({ ...chat, signal });
      const prompt = await turn.render(compiled);
      return {
        prompt,
        statements: turn.report(),
        diagnostics: lint(compiled),
        snapshot: JSON.stringify(turn.snapshot()),
      };
    },

    install: async (_, signal) =>
      installer?.install(signal, ({ stage, done, total }) => {
        step = total ? `${stage} ${Math.floor((100 * done) / total)}%` : stage;
      }),

    progress: async () => step,
  };
}
