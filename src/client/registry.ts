import type { DecisionProvider } from "../provider/contract";
import { optionError } from "../validation/errors";
import { parseOptions } from "../validation/parse";
import { isChain, type Provider, providerSchema, providersIn } from "./chain";
import { ChainDispatcher } from "./chain-dispatcher";
import type { Dispatcher } from "./dispatcher";
import type { Reporter } from "./events";
import { ProviderDispatcher } from "./provider-dispatcher";

/** A client's providers by id, and the dispatcher to each. */
export class Registry {
  activeId: string | null = null;
  readonly #reporter: Reporter;
  readonly #closing = new AbortController();
  readonly #registered = new Map<string, Provider>();
  // Weak, because a host with many tenants passes providers by the call and never registers them.
  readonly #dispatchers = new WeakMap<Provider, Dispatcher>();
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
    const removed = this.#find(id);
    this.#registered.delete(id);
    if (isChain(removed)) this.#dispatchers.get(removed)?.retire();
    const kept = this.#everyProvider();
    return this.#dispose(providersIn(removed).filter((provider) => !kept.includes(provider)));
  }

  all(): Dispatcher[] {
    return [...this.#registered.values()].map((provider) => this.#dispatcherOf(provider));
  }

  /** The dispatcher for a call's `provider` option: the active one if it is undefined, and none if it is null. */
  resolve(choice: Provider | string | null = this.activeId): Dispatcher | undefined {
    if (choice === null) return undefined;
    return this.#dispatcherOf(typeof choice === "string" ? this.#find(choice) : choice);
  }

  close(): Promise<void> {
    this.#closing.abort();
    this.#closed ??= this.#dispose(this.#everyProvider());
    return this.#closed;
  }

  #everyProvider(): DecisionProvider[] {
    return [...this.#registered.values()].flatMap(providersIn);
  }

  async #dispose(providers: readonly DecisionProvider[]): Promise<void> {
    const dispatchers = [...new Set(providers)].map((one) => this.#dispatcherOf(one) as ProviderDispatcher);
    await Promise.all(dispatchers.map((dispatcher) => dispatcher.dispose()));
  }

  #find(id: string): Provider {
    const provider = this.#registered.get(id);
    if (provider) return provider;
    const known = [...this.#registered.keys()].map((name) => `"${name}"`).join(", ") || "none";
    throw optionError("provider", `"${id}" is not registered. Registered: ${known}.`);
  }

  #dispatcherOf(provider: Provider): Dispatcher {
    const known = this.#dispatchers.get(provider);
    if (known && !known.isRetired) return known;
    const dispatcher = isChain(provider)
      ? new ChainDispatcher(provider, provider.providers.map(this.#dispatcherOf, this))
      : new ProviderDispatcher(provider, this.#reporter, this.#closing.signal);
    this.#dispatchers.set(provider, dispatcher);
    return dispatcher;
  }
}
