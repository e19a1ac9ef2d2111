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
  endpointPath(path: string, model: string | undefined, hostname: string): string;
  /** The model's name, where the endpoint's path settles it. */
  modelAt?(path: string): string | undefined;
  /** The header that takes the bare key. Default: `Authorization`, as a bearer token. */
  readonly keyHeader?: string;
  /** The path that the server's other routes hang from. Default: that of `baseUrl`, less `/v1` and the endpoint. */
  rootPath?(path: string): string;
  /** What to do when the server turns out to be of another kind. */
  readonly endpointAdvice: string;
}

export interface Connection {
  readonly server: RemoteServer;
  readonly model: string | undefined;
  readonly hostname: string;
  /** Differs by all that can pick the model: the address with its query, the key and the headers. It holds no secret. */
  readonly fingerprint: string;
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
  const wanted = model || fromEnvironment(service.modelVariables) || service.defaultModel;
  endpoint.pathname = service.endpointPath(path, wanted, endpoint.hostname);
  const name = service.modelAt?.(endpoint.pathname) ?? wanted;

  const lends =
    borrowKeyFrom && parseAddress(borrowKeyFrom.baseUrl, "borrowKeyFrom.baseUrl").origin === endpoint.origin;
  const variables = isOwnOrigin(service, endpoint) ? service.keyVariables?.(endpoint) : [];
  const key =
    nonBlank(apiKey) ?? nonBlank(lends ? borrowKeyFrom.apiKey : undefined) ?? fromEnvironment(variables);
  const keyAdvice = adviseOnKey(variables?.[0], lends === false && !key);
  const credentials = new Credentials(
    headers,
    key,
    service.hostedAt && `There is no key. ${keyAdvice}`,
    service.keyHeader,
  );

  const { endpointAdvice } = service;
  const zone = zoneOf(endpoint);
  // Ollama passes its cloud models on to a paid service.
  const hosted = service.hostedAt !== undefined || /[:-]cloud$/.test(name ?? "");
  return {
    server: new RemoteServer({
      endpoint,
      root: (service.rootPath ?? rootPath)(path),
      credentials,
      fetch,
      keyAdvice,
      endpointAdvice,
    }),
    model: name,
    hostname: endpoint.hostname,
    fingerprint: endpoint.origin + endpoint.pathname + credentials.digestWith(endpoint.search),
    settings: { local: !hosted && zone === "loopback", billed: billed ?? (hosted || zone === "public") },
    rest,
    checkKey: async () => void (await credentials.headers()),
  };
}

/** A key in the environment is the operator's, and an address in the options may be a tenant's. */
function isOwnOrigin({ hostedAt, baseUrlVariables = [] }: Service, { origin }: URL): boolean {
  const isAt = (address: string | undefined): boolean => {
    try {
      return parseAddress(address ?? "", "baseUrl").origin === origin;
    } catch {
      return false;
    }
  };
  return !hostedAt || isAt(hostedAt) || baseUrlVariables.some((name) => isAt(fromEnvironment([name])));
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
