import * as z from "zod/mini";
import * as lenient from "../../validation/lenient";
import type { ExportFile } from "../../validation/open-file";
import { MAX_TOKEN_BUDGET } from "../../window/options";
import type { ImportProblem } from "./export-file";
import { expectKind, openExport, readEach } from "./export-file";

/** A decision connection. It never holds a key, or a link to one. */
export interface ImportedConnection {
  readonly name: string;
  /** Which package to use: `@yeanay/` and this. */
  readonly provider: "typesafe" | "openrouter" | "systemone" | "openai-compatible" | "gemini";
  /** For that package's factory. Show `baseUrl` to the user before you add a key, which is sent there. */
  readonly options: {
    readonly baseUrl?: string;
    readonly model?: string;
    readonly tokenBudget?: number;
    readonly timeLimitMs?: number;
  };
}

export interface ImportedConnections {
  /** Only the decision connections. */
  readonly connections: ImportedConnection[];
  readonly problems: ImportProblem[];
}

const PROVIDERS = new Map<string, ImportedConnection["provider"]>([
  ["typesafe", "typesafe"],
  ["openrouter", "openrouter"],
  ["custom", "systemone"],
  ["nanogpt", "systemone"],
  ["google", "gemini"],
  ["openai_compatible", "openai-compatible"],
]);

const NANOGPT = {
  baseUrl: "https://nano-gpt.com/api/v1/decisions",
  model: "typesafe/jev-latest",
  tokenBudget: 30_000,
  timeLimitMs: 4_000,
};
const UNKNOWN_SOURCE = `expected one of ${[...PROVIDERS.keys()].join(", ")}`;

const fieldsSchema = /* @__PURE__ */ z.lazy(() =>
  z.object({
    name: lenient.name,
    decisionSource: lenient.andThen(lenient.lowerCase, z.enum([...PROVIDERS.keys()], UNKNOWN_SOURCE)),
    baseUrl: lenient.name,
    model: lenient.name,
    maxStateTokens: lenient.wholeNumber(1, MAX_TOKEN_BUDGET),
    decisionTimeoutMs: lenient.wholeNumber(500, 30_000),
  }),
);

const connectionSchema = /* @__PURE__ */ z.lazy(() =>
  z.pipe(
    fieldsSchema,
    z.transform(({ name, decisionSource: source, ...given }, { issues }): ImportedConnection => {
      const provider = PROVIDERS.get(source) as ImportedConnection["provider"];
      const own = source === "nanogpt" ? NANOGPT : undefined;
      const {
        model = own?.model,
        maxStateTokens = own?.tokenBudget,
        decisionTimeoutMs = own?.timeLimitMs,
      } = given;
      // A file must not be able to send the user's key for a named service elsewhere.
      const baseUrl =
        provider === "openrouter" || provider === "gemini" ? undefined : (own?.baseUrl ?? given.baseUrl);
      const isHosted = provider !== "systemone" && provider !== "openai-compatible";
      const message = (baseUrl || !isHosted) && addressProblem(baseUrl ?? "");
      if (message) issues.push({ code: "custom", path: ["baseUrl"], message, input: undefined });
      const options = Object.entries({
        baseUrl,
        model,
        tokenBudget: maxStateTokens,
        timeLimitMs: decisionTimeoutMs,
      });
      return {
        name: name ?? (own ? source : provider),
        provider,
        options: Object.fromEntries(options.filter(([, value]) => value !== undefined)),
      };
    }),
  ),
);

const decisionOnlySchema = /* @__PURE__ */ z.lazy(() =>
  lenient.andThen(
    lenient.mapped(lenient.object({ provider: lenient.lowerCase }), (all) =>
      all.provider === "decision" ? all : null,
    ),
    z.nullable(connectionSchema),
  ),
);

/** Reads Marinara Engine's connections. A bad file throws; a bad connection is listed in `problems`. */
export function readConnections(file: ExportFile): ImportedConnections {
  const root = openExport(file, "connections");
  expectKind(root, "kind", "marinara.connections");
  const problems: ImportProblem[] = [];
  const all = readEach("connections", root.connections, decisionOnlySchema, problems);
  return { connections: all.filter((connection) => connection !== null), problems };
}

function addressProblem(baseUrl: string): string | undefined {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl))
    return "expected an address that starts with http:// or https://";
  const { username, password } = new URL(baseUrl);
  return username || password ? "expected an address without a user name or password" : undefined;
}
