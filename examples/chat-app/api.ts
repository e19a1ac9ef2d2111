import { installModel, listModels, planInstall } from "@yeanay/builtin";
import { compile, type DecisionClient, lint } from "yeanay";
import { parseOptions } from "yeanay/provider";
import * as z from "zod/mini";
import type { Api } from "./serve";

const DEFAULT_MODEL = "yeanay-360m";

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
export function createApi(client: DecisionClient, notSetUp: Readonly<Record<string, string>> = {}): Api {
  let step = "";
  return {
    async providers() {
      const registered = await client.providers();
      const missing = registered.some((each) => each.id === "builtin" && !each.available);
      const install =
        missing && (await listModels()).find(({ name, installed }) => name === DEFAULT_MODEL && !installed);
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

    async install(_, signal) {
      const plan = await planInstall(DEFAULT_MODEL, { signal });
      if (!plan.ok) return plan;
      return installModel(plan, {
        signal,
        onProgress: ({ stage, done, total }) => {
          step = total ? `${stage} ${Math.floor((100 * done) / total)}%` : stage;
        },
      });
    },

    progress: async () => step,
  };
}
