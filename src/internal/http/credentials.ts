import { digest } from "../../hashing/digest";
import { ProviderError } from "../../policy/provider-error";
import { optionError } from "../../validation/errors";
import type { ApiKey, RemoteOptions } from "./options";

/** A server's headers and key. The platform's own errors would quote a bad value, so none is passed on. */
export class Credentials {
  readonly #headers: Record<string, string>;
  readonly #key: ApiKey | undefined;
  readonly #keyHeader: string | undefined;
  readonly #whenMissing: string | undefined;

  /** `whenMissing` is the message for a server that cannot be asked without a key. */
  constructor(
    headers: RemoteOptions["headers"],
    key: ApiKey | undefined,
    whenMissing?: string,
    keyHeader?: string,
  ) {
    this.#keyHeader = keyHeader;
    this.#headers = parseHeaders(headers);
    this.#key = key;
    this.#whenMissing = whenMissing;
  }

  /** Empty where there is nothing to tell apart. A function may give any key, so it is like no other. */
  digestWith(query: string): string {
    const key = typeof this.#key === "function" ? `${Math.random()}${Math.random()}` : this.#key?.trim();
    const hasAny = query || key || Object.keys(this.#headers).length > 0;
    return hasAny ? ` ${digest(JSON.stringify([query, key, this.#headers]))}` : "";
  }

  async headers(): Promise<Record<string, string>> {
    if (this.#headers.authorization || this.#headers[this.#keyHeader ?? ""]) return this.#headers;
    const given = typeof this.#key === "function" ? await linkedKey(this.#key) : this.#key;
    const key = given?.trim().replace(/^Bearer\s+/i, "");
    if (!key) {
      if (this.#whenMissing) throw new ProviderError("unauthorized", this.#whenMissing);
      return this.#headers;
    }
    if (/[^ -~]/.test(key)) {
      throw new ProviderError(
        "unauthorized",
        "The key holds a line break or a character that no key has. Copy it into apiKey again.",
      );
    }
    return {
      ...this.#headers,
      ...(this.#keyHeader ? { [this.#keyHeader]: key } : { authorization: `Bearer ${key}` }),
    };
  }
}

async function linkedKey(link: Exclude<ApiKey, string>): Promise<string> {
  const key = await (async () => link())().catch(() => undefined);
  if (typeof key === "string" && key.trim()) return key;
  throw new ProviderError(
    "unauthorized",
    "The apiKey function gave no key. Check that the linked account still exists and has one.",
  );
}

function parseHeaders(headers: RemoteOptions["headers"] = {}): Record<string, string> {
  const entries = headers instanceof Headers ? [...headers] : Object.entries(headers);
  try {
    return Object.fromEntries(
      new Headers(entries.filter((entry): entry is [string, string] => entry[1] !== undefined)),
    );
  } catch {
    throw optionError("headers", "a name or a value holds a character that HTTP does not allow");
  }
}
