import { MAX_TOKEN_BUDGET } from "../../window/options";
import { FieldError, type Fields, readNumber, readText } from "../fields";
import {
  type ExportFile,
  expectKind,
  type ImportProblem,
  itemsAt,
  readEach,
  readExport,
} from "./export-file";

/** A decision connection. It never holds a key, or a link to one. */
export interface ImportedConnection {
  readonly name: string;
  /** Which package to use: `@yeanay/` and this. */
  readonly provider: "typesafe" | "openrouter" | "systemone" | "openai-compatible";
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
  ["openai_compatible", "openai-compatible"],
]);

/** Reads Marinara Engine's connections. A bad file throws; a bad connection is listed in `problems`. */
export function readConnections(file: ExportFile): ImportedConnections {
  return readExport(file, (root) => {
    expectKind(root, "kind", "marinara.connections");
    const problems: ImportProblem[] = [];
    return {
      connections: readEach(itemsAt("connections", root.connections), problems, readConnection),
      problems,
    };
  });
}

function readConnection(connection: Fields): ImportedConnection | undefined {
  const text = (field: string): string | undefined => readText(connection[field], field)?.trim() || undefined;
  if (text("provider")?.toLowerCase() !== "decision") return undefined;
  const provider = PROVIDERS.get(text("decisionSource")?.toLowerCase() ?? "");
  if (!provider)
    throw new FieldError("decisionSource", `expected one of ${[...PROVIDERS.keys()].join(", ")}`);
  // A file must not be able to send the user's OpenRouter key elsewhere.
  const baseUrl = provider === "openrouter" ? undefined : text("baseUrl");
  const isHosted = provider === "openrouter" || provider === "typesafe";
  if (baseUrl || !isHosted) checkAddress(baseUrl ?? "");
  const options = Object.entries({
    baseUrl,
    model: text("model"),
    tokenBudget: readWithin(connection, "maxStateTokens", 1, MAX_TOKEN_BUDGET),
    timeLimitMs: readWithin(connection, "decisionTimeoutMs", 500, 30_000),
  }).filter(([, value]) => value !== undefined);
  return { name: text("name") ?? provider, provider, options: Object.fromEntries(options) };
}

function checkAddress(baseUrl: string): void {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl))
    throw new FieldError("baseUrl", "expected an address that starts with http:// or https://");
  const { username, password } = new URL(baseUrl);
  if (username || password)
    throw new FieldError("baseUrl", "expected an address without a user name or password");
}

function readWithin(connection: Fields, field: string, min: number, max: number): number | undefined {
  const value = readNumber(connection[field], field);
  if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return value;
  throw new FieldError(field, `expected a whole number from ${min} to ${max}`);
}
