import { field, findOllamaModel, type HttpReply, type RemoteServer } from "yeanay/internal";
import { amount, dig, list } from "./completion";

export interface Facts {
  readonly kind?: "llama.cpp" | "ollama" | "lm-studio" | "koboldcpp";
  /** The tokens that a prompt and its reply may have together. */
  readonly context?: number;
  /** How many requests the server works on at once. */
  readonly slots?: number;
}

type Reader = (body: unknown, model: string) => Facts | undefined;

const STALE_AFTER_MS = 120_000;
const RETRY_AFTER_MS = 5_000;

/** In order of trust: KoboldCpp also imitates the routes of llama.cpp and Ollama. */
const ROUTES: readonly (readonly [path: string, read: Reader])[] = [
  ["/api/extra/true_max_context_length", readKobold],
  ["/props", readLlamaCpp],
  ["/api/ps", readOllama],
  ["/api/v1/models", readLmStudio],
];

/** What a server tells of itself on routes of its own. It is asked again now and then, as it may be restarted. */
export class ServerFacts {
  known: Facts = {};
  readonly #server: RemoteServer;
  readonly #model: string;
  #routes = ROUTES;
  #staleAt = 0;
  #awaitsModel = false;
  #asking: Promise<void> | undefined;

  constructor(server: RemoteServer, model: string) {
    this.#server = server;
    this.#model = model;
  }

  /** Never rejects. `modelRan` says that the model has just answered: only then does Ollama know its context. */
  async refresh(signal: AbortSignal, modelRan: boolean): Promise<void> {
    if (!(modelRan && this.#awaitsModel) && performance.now() < this.#staleAt) return;
    this.#asking ??= this.#ask(signal, modelRan).finally(() => {
      this.#asking = undefined;
    });
    await this.#asking;
  }

  /** llama.cpp as a router has facts only for a model that is named, and would load it unless told not to. */
  async #probe(path: string, signal: AbortSignal): Promise<HttpReply | undefined> {
    const reply = await this.#server.probe(path, signal);
    if (field(reply?.body, "role") !== "router") return reply;
    const ofModel = await this.#server.probe(
      `${path}?${new URLSearchParams({ model: this.#model, autoload: "false" })}`,
      signal,
    );
    return ofModel?.status === 200 ? ofModel : reply;
  }

  async #ask(signal: AbortSignal, modelRan: boolean): Promise<void> {
    const routes = this.#routes;
    const replies = await Promise.all(routes.map(([path]) => this.#probe(path, signal)));
    if (signal.aborted) return;
    const readings = routes.map(([, read], index) => read(replies[index]?.body, this.#model));
    const found = readings.findIndex(Boolean);
    this.#routes = found < 0 ? ROUTES : routes.slice(found, found + 1);
    // A busy server that did not reply is still the server that it was.
    const settled = found >= 0 || replies.every((reply) => reply && reply.status !== 503);
    if (settled) this.known = readings[found] ?? {};
    this.#awaitsModel = !modelRan && !this.known.context;
    this.#staleAt = performance.now() + (settled ? STALE_AFTER_MS : RETRY_AFTER_MS);
  }
}

function count(value: unknown): number | undefined {
  return Math.floor(amount(value) ?? 0) || undefined;
}

function readKobold(body: unknown): Facts | undefined {
  const context = count(field(body, "value"));
  return context ? { kind: "koboldcpp", context } : undefined;
}

function readLlamaCpp(body: unknown): Facts | undefined {
  const slots = count(field(body, "total_slots"));
  const context = count(dig(body, "default_generation_settings", "n_ctx"));
  return slots || context || field(body, "role") === "router"
    ? { kind: "llama.cpp", slots, context }
    : undefined;
}

function readOllama(body: unknown, model: string): Facts | undefined {
  const models = field(body, "models");
  if (!Array.isArray(models)) return undefined;
  return { kind: "ollama", context: count(field(findOllamaModel(models, model), "context_length")) };
}

function readLmStudio(body: unknown, model: string): Facts | undefined {
  const instances = list(field(body, "models")).flatMap((each) =>
    list(field(each, "loaded_instances")).filter((one) =>
      [field(one, "id"), field(each, "key")].includes(model),
    ),
  );
  const config = field(instances[0], "config");
  if (!config) return undefined;
  return {
    kind: "lm-studio",
    context: count(field(config, "context_length")),
    slots: count(field(config, "parallel")),
  };
}
