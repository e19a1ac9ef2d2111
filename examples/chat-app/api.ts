import { compile, type DecisionClient, lint } from "yeanay";
import {
  type Content,
  type ImportedCard,
  lintContent,
  readContent,
  renderPreset,
  scanLorebook,
} from "yeanay/features";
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
const turnSchema = z.extend(chatSchema, {
  template: z.string(),
  snapshot: z.optional(z.string()),
  /** What `open` gave for the files that were dropped on the page. */
  files: z._default(z.array(z.custom<Content>()), []),
});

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

    async open(body) {
      const { base64 } = parseOptions(z.object({ base64: z.base64() }), body);
      const content = readContent(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
      const { name = "", problems } =
        content.kind === "card"
          ? { name: content.card.character.name, problems: content.card.problems }
          : content.kind === "preset"
            ? content.preset
            : content.book;
      const faults = lintContent(content).map(({ field, message }) => `${field}: ${message}`);
      return { content, name, notes: [...problems.map(({ message }) => message), ...faults] };
    },

    greeting: async (body) => {
      const { user, card } = parseOptions(
        z.object({ user: z.string(), card: z.custom<ImportedCard>() }),
        body,
      );
      return client
        .turn({ user, characters: [card.character], messages: [], provider: null })
        .render(card.greetings[0] ?? "");
    },

    async turn(body, signal) {
      const { template, files, ...chat } = parseOptions(turnSchema, body);
      const compiled = compile(template);
      const card = files.find((file) => file.kind === "card")?.card;
      const preset = files.find((file) => file.kind === "preset")?.preset;
      const books = [card?.book, files.find((file) => file.kind === "lorebook")?.book];
      const turn = client.turn({ ...chat, characters: card && [card.character], signal });
      // Nothing is awaited until all are started, so that they share one request.
      const lore = books.flatMap((book) => (book ? scanLorebook(turn, book) : []));
      const parts = preset
        ? (await renderPreset(turn, preset, { lore })).map(({ role, content }) => `[${role}]\n${content}`)
        : [await turn.render(compiled), ...(await Promise.all(lore)).flatMap(({ texts }) => texts)];
      return {
        prompt: parts.join("\n\n"),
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
