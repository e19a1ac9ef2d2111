import { type Command, Option } from "@commander-js/extra-typings";
import { type CalibrationProfile, profileSchema } from "../policy/calibration";
import type { DecisionProvider } from "../provider/contract";
import { check } from "../validation/parse";
import { type Parent, toNumber, toPairs, toShare, usageError, withoutUndefined } from "./flags";
import { FACTORIES, loadProvider, type ProviderName } from "./load-provider";
import { parseJson, readWith } from "./read-text";

export type ProviderFlags = {
  provider: ProviderName | "none";
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  allowLocalNetwork?: true;
  download?: true;
  cacheDir?: string;
  threshold?: number;
  timeLimitMs?: number;
  profile?: string | false;
  set?: Record<string, string>;
};

const NAMES = [...(Object.keys(FACTORIES) as ProviderName[]), "none"] as const;

/** Adds a command that asks a provider. */
export function providerCommand(parent: Parent, name: string): Command<[], ProviderFlags> {
  return parent
    .command(name)
    .optionsGroup("Provider:")
    .addOption(
      new Option("-p, --provider <name>", "who answers")
        .choices(NAMES)
        .default("builtin" as const)
        .env("YEANAY_PROVIDER"),
    )
    .option("-m, --model <name>", "the model; for builtin, also a GGUF's path or URL")
    .option("--base-url <url>", "the server's address")
    .option("--api-key-env <variable>", "the environment variable that holds the key")
    .option("--allow-local-network", "allow a server on another computer of a private network")
    .option("--download", "builtin: download the model if it is missing")
    .option("--cache-dir <folder>", "builtin: where models are kept")
    .option("--threshold <0-1>", "the probability from which an answer is yes", toShare)
    .option("--time-limit-ms <ms>", "the time allowed for each statement", toNumber)
    .option("--profile <file>", "a calibration profile")
    .option("--no-profile", "switch off the model's own profile")
    .option("--set <name=value>", "any other option of the provider, such as threads=2; repeatable", toPairs)
    .optionsGroup("Options:") as unknown as Command<[], ProviderFlags>;
}

export async function providerOf(flags: ProviderFlags): Promise<DecisionProvider | undefined> {
  if (flags.provider === "none") return undefined;
  if (["openai-compatible", "systemone"].includes(flags.provider) && !flags.baseUrl)
    throw usageError(`The ${flags.provider} provider needs --base-url, such as http://localhost:8080.`);
  const { model, baseUrl, allowLocalNetwork, download, cacheDir, threshold, timeLimitMs, set = {} } = flags;
  const named = { model, baseUrl, allowLocalNetwork, download, cacheDir, threshold, timeLimitMs };
  return loadProvider(flags.provider, {
    ...Object.fromEntries(Object.entries(set).map(([name, text]) => [name, jsonOrText(text)])),
    ...withoutUndefined({
      ...named,
      apiKey: keyFrom(flags.apiKeyEnv),
      profile: await profileFrom(flags.profile),
    }),
  });
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function keyFrom(variable: string | undefined): string | undefined {
  if (variable === undefined || process.env[variable]) return variable && process.env[variable];
  // The text is not repeated, in case it is the key itself.
  throw usageError("--api-key-env must name an environment variable that is set.");
}

async function profileFrom(path: ProviderFlags["profile"]): Promise<CalibrationProfile | null | undefined> {
  if (typeof path !== "string") return path === false ? null : undefined;
  return readWith(path, (text) => {
    const result = check(profileSchema, parseJson(text));
    if (!("value" in result)) throw new Error(`"${result.field || "the profile"}": ${result.problem}`);
    if (!result.value.yesNo && !result.value.choice) throw new Error('it has neither "yesNo" nor "choice"');
    return result.value;
  });
}
