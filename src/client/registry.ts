import type { DecisionProvider } from "../provider/contract";
import { optionError } from "../questions/errors";
import { parseOptions } from "../questions/parse";
import { isChain, linksOf, type Provider, providerSchema } from "./chain";
import { ChainRoute } from "./chain-route";
import type { Reporter } from "./events";
import { Lane } from "./lane";
import type { Route } from "./route";

/** A client's providers by id, and the route to each. */
export class Registry {
  activeId: string | null = null;
  readonly #reporter: Reporter;
  readonly #closing = new AbortController();
  readonly #registered = new Map<string, Provider>();
  // Weak, because a host with many tenants passes providers by the call and never registers them.
  readonly #routes = new WeakMap<Provider, Route>();
  #closed: Promise<void> | undefined;

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
  }

  add(provider: Provider): void {
    const { id } = parseOptions(providerSchema, provider, "provider");
    if ((this.#registered.get(id) ?? provider) !== provider) {
      throw optionError("id", `a provider named "${id}" is already registered. Give this one another id.`);
    }
    this.#registered.set(id, provider);
  }

  /** Disposes of the provider, but not of what another registered one shares with it. */
  remove(id: string): Promise<void> {
    const links = linksOf(this.#find(id));
    this.#registered.delete(id);
    const kept = this.#links();
    return this.#dispose(links.filter((link) => !kept.includes(link)));
  }

  all(): Route[] {
    return [...this.#registered.values()].map((provider) => this.#route(provider));
  }

  /** The route for a call's `provider` option: the active one if it is undefined, and none if it is null. */
  resolve(choice: Provider | string | null = this.activeId): Route | undefined {
    if (choice === null) return undefined;
    return this.#route(typeof choice === "string" ? this.#find(choice) : choice);
  }

  close(): Promise<void> {
    this.#closing.abort();
    this.#closed ??= this.#dispose(this.#links());
    return this.#closed;
  }

  #links(): DecisionProvider[] {
    return [...this.#registered.values()].flatMap(linksOf);
  }

  async #dispose(links: readonly DecisionProvider[]): Promise<void> {
    await Promise.all([...new Set(links)].map((link) => (this.#route(link) as Lane).dispose()));
  }

  #find(id: string): Provider {
    const provider = this.#registered.get(id);
    if (provider) return provider;
    const known = [...this.#registered.keys()].map((name) => `"${name}"`).join(", ") || "none";
    throw optionError("provider", `"${id}" is not registered. Registered: ${known}.`);
  }

  #route(provider: Provider): Route {
    const route =
      this.#routes.get(provider) ??
      (isChain(provider)
        ? new ChainRoute(
            provider,
            provider.providers.map((link) => this.#route(link)),
          )
        : new Lane(provider, this.#reporter, this.#closing.signal));
    this.#routes.set(provider, route);
    return route;
  }
}
