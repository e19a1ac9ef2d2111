import ky from "ky";
import { ProviderError } from "../../policy/provider-error";
import { Scope } from "../../policy/scope";
import type { Credentials } from "./credentials";
import { guessedContext, statedContext } from "./overflow";
import { isLoading, type RefusalContext, refusalOf } from "./refusal";
import { type HttpReply, readReply } from "./reply";

const JSON_TYPE = "application/json";
const CONTEXT_HOLDS_MS = 600_000;
const MAX_REDIRECTS = 3;
/** Under the shortest time limit, so that a route that hangs does not cost the answer. */
const PROBE_LIMIT_MS = 350;

export interface ServerSetup extends Pick<RefusalContext, "keyAdvice" | "endpointAdvice"> {
  /** Where questions are posted. */
  readonly endpoint: URL;
  /** The path that the server's other routes hang from. */
  readonly root: string;
  readonly credentials: Credentials;
  readonly fetch: typeof fetch | undefined;
}

/** What a request is sent for: a provider's request, or a warm-up. */
export interface RequestContext {
  readonly signal: AbortSignal;
  readonly stateTokens?: number;
  debug?(reply: unknown): void;
}

/** JSON over HTTP to one origin. It makes one attempt and sets no time limit: both are the core's. */
export class RemoteServer {
  /** How messages name the server: never by its path or query, which may hold a secret. */
  readonly who: string;
  /** Whether the last reply said that the model is still being loaded. */
  loading = false;
  readonly #setup: ServerSetup;
  #context: { tokens: number; until: number } | undefined;

  constructor(setup: ServerSetup) {
    this.#setup = setup;
    this.who = `The server at ${setup.endpoint.host}`;
  }

  /** The tokens that the server last said or showed that it takes. It is forgotten after a while, as the server may be restarted. */
  get context(): number | undefined {
    return this.#context && performance.now() < this.#context.until ? this.#context.tokens : undefined;
  }

  set context(tokens: number | undefined) {
    if (tokens) this.#context = { tokens, until: performance.now() + CONTEXT_HOLDS_MS };
  }

  /** Posts to the endpoint, and gives back whatever it replies. */
  async post(json: unknown, context: RequestContext): Promise<HttpReply> {
    this.loading = false;
    const body = JSON.stringify(json);
    const reply = await this.#send(this.#setup.endpoint, context.signal, body);
    this.loading = isLoading(reply);
    if (reply.status >= 300)
      this.context = statedContext(reply, body) ?? guessedContext(reply, body, context.stateTokens);
    context.debug?.(reply.body);
    return reply;
  }

  /** Gets a path below the server's root. */
  get(path: string, signal: AbortSignal): Promise<HttpReply> {
    const url = new URL(this.#setup.endpoint);
    const [pathname, query] = path.split("?");
    url.pathname = this.#setup.root + pathname;
    for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
    return this.#send(url, signal);
  }

  /** Gets a path that only some servers have. Undefined if no reply came quickly. */
  async probe(path: string, signal: AbortSignal, limitMs = PROBE_LIMIT_MS): Promise<HttpReply | undefined> {
    const scope = new Scope(signal).limit(limitMs, { reason: "timeout", message: "" });
    const reply = await scope.run(() => this.get(path, scope.signal)).catch(() => undefined);
    scope.release();
    return reply;
  }

  /** Throws if the server is down or refuses the key. It need not have the path. */
  async check(path: string, signal: AbortSignal): Promise<HttpReply> {
    const reply = await this.get(path, signal);
    if (reply.status === 401 || reply.status > 501) throw this.refusal(reply);
    return reply;
  }

  refusal(reply: HttpReply, stateTokens?: number): ProviderError {
    return refusalOf(reply, { ...this.#setup, who: this.who, stateTokens });
  }

  /** The error for a successful reply that holds no answers. */
  unreadable(otherProtocol: boolean): ProviderError {
    return otherProtocol
      ? new ProviderError(
          "wrong_endpoint",
          `${this.who} speaks another protocol. ${this.#setup.endpointAdvice}`,
        )
      : new ProviderError(
          "invalid_response",
          `${this.who} sent something other than an answer. Check baseUrl, or pass \`debug\` to the client to read it.`,
        );
  }

  /** Runs one request to its end. Redirects are followed here, since `fetch` would take the chat anywhere. */
  async #send(url: URL, signal: AbortSignal, body?: string, redirects = 0): Promise<HttpReply> {
    const reply = await this.#fetchOnce(url, signal, body);
    // A browser hides a redirect behind status 0.
    if (reply.status !== 0 && ![301, 302, 303, 307, 308].includes(reply.status)) return reply;
    const location = reply.headers.get("location");
    const target = location && URL.canParse(location, url) ? new URL(location, url) : undefined;
    if (target?.origin === url.origin && redirects < MAX_REDIRECTS)
      return this.#send(target, signal, body, redirects + 1);
    throw new ProviderError(
      "wrong_endpoint",
      `${this.who} redirects elsewhere, where neither the key nor the chat is sent. Set baseUrl to the final address.`,
    );
  }

  async #fetchOnce(url: URL, signal: AbortSignal, body: string | undefined): Promise<HttpReply> {
    const { fetch = globalThis.fetch } = this.#setup;
    const own = await this.#setup.credentials.headers();
    const headers = { accept: JSON_TYPE, ...(body && { "content-type": JSON_TYPE }), ...own };
    signal.throwIfAborted();
    try {
      const response = await ky(url, {
        method: body ? "POST" : "GET",
        headers,
        body,
        signal,
        redirect: "manual",
        retry: 0,
        timeout: false,
        throwHttpErrors: false,
        // Given again, because Node can lose an abort that only a Request carries.
        fetch: (request) => fetch(request, { body, signal }),
      });
      return await readReply(response, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ProviderError) throw error;
      throw new ProviderError(
        "unreachable",
        `${this.who} could not be reached, or dropped the connection. Check that it is running and that baseUrl is right; from a web page, also that it allows the page's origin.`,
        { retryable: true },
      );
    }
  }
}
