import type { ProviderSettings } from "../../provider/contract";
import type { ProviderOptions } from "../../provider/define-provider";
import { optionError } from "../../validation/errors";
import { parseOptions } from "../../validation/parse";
import { parseAddress, rootPath, zoneOf } from "./address";
import { Credentials } from "./credentials";
import { fromEnvironment, type RemoteOptions, remoteSchema } from "./options";
import { RemoteServer } from "./remote-server";

/** A kind of server. */
export interface Service {
  /** Set for a hosted service, which always bills and needs a key. */
  readonly hostedAt?: string;
  readonly defaultModel?: string;
  /** The environment variables that stand in for the options, best first. */
  readonly baseUrlVariables?: readonly string[];
  readonly modelVariables?: readonly string[];
  keyVariables?(url: URL): readonly string[];
  /** The endpoint's path, from that of `baseUrl` without its trailing slash. */
  endpointPath(path: string): string;
  /** What to do when the server turns out to be of another kind. */
  readonly endpointAdvice: string;
}

export interface Connection {
  readonly server: RemoteServer;
  readonly model: string | undefined;
  /** The endpoint without its query, for a fingerprint. */
  readonly address: string;
  readonly settings: Pick<ProviderSettings, "local" | "billed">;
  /** The options that are left for `defineProvider`. */
  readonly rest: ProviderOptions;
  /** Throws if no request could be signed. It sends nothing. */
  checkKey(): Promise<void>;
}

/** Checks the options that every remote provider takes, and sets up its server. It sends nothing. */
export function connect(service: Service, options: RemoteOptions): Connection {
  const { baseUrl, model, apiKey, borrowKeyFrom, headers, fetch, allowLocalNetwork, billed, ...rest } =
    parseOptions(remoteSchema, options);
  const endpoint = baseAddress(service, baseUrl, allowLocalNetwork);
  const path = endpoint.pathname.replace(/\/+$/, "");
  endpoint.pathname = service.endpointPath(path);

  const lends =
    borrowKeyFrom && parseAddress(borrowKeyFrom.baseUrl, "borrowKeyFrom.baseUrl").origin === endpoint.origin;
  const variables = service.keyVariables?.(endpoint);
  const key =
    nonBlank(apiKey) ?? nonBlank(lends ? borrowKeyFrom.apiKey : undefined) ?? fromEnvironment(variables);
  const keyAdvice = adviseOnKey(variables?.[0], lends === false && !key);
  const credentials = new Credentials(headers, key, service.hostedAt && `There is no key. ${keyAdvice}`);

  const { endpointAdvice } = service;
  const name = model || fromEnvironment(service.modelVariables) || service.defaultModel;
  const zone = zoneOf(endpoint);
  // Ollama passes its cloud models on to a paid service.
  const hosted = service.hostedAt !== undefined || /[:-]cloud$/.test(name ?? "");
  return {
    server: new RemoteServer({
      endpoint,
      root: rootPath(path),
      credentials,
      fetch,
      keyAdvice,
      endpointAdvice,
    }),
    model: name,
    address: endpoint.origin + endpoint.pathname,
    settings: { local: !hosted && zone === "loopback", billed: billed ?? (hosted || zone === "public") },
    rest,
    checkKey: async () => void (await credentials.headers()),
  };
}

function baseAddress(
  service: Service,
  baseUrl: string | URL | null | undefined,
  allowLocalNetwork = false,
): URL {
  const address = nonBlank(baseUrl) ?? fromEnvironment(service.baseUrlVariables) ?? service.hostedAt;
  const url = parseAddress(address ?? "", "baseUrl");
  if (allowLocalNetwork || zoneOf(url) !== "private") return url;
  throw optionError(
    "baseUrl",
    "it names another computer on a private network. Set allowLocalNetwork: true to send chats there.",
  );
}

function adviseOnKey(variable: string | undefined, withheld: boolean): string {
  if (withheld) return "The key of borrowKeyFrom belongs to another scheme, host or port, so set apiKey.";
  return `Set apiKey${variable ? ` or ${variable}` : ""} to a valid one.`;
}

/** A settings form gives an empty string for a field that was left alone. */
function nonBlank<T>(value: T | null | undefined): T | undefined {
  return typeof value === "string" && !value.trim() ? undefined : (value ?? undefined);
}
