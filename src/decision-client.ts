import * as z from "zod/mini";
import { AskingClient } from "./client/asking-client";
import { type AskingClientOptions, withDefaults } from "./client/options";
import { AnswerCache, type CacheOptions, type CacheStore } from "./turn/cache/answer-cache";
import { TemplateCache } from "./turn/cache/template-cache";
import { parseTurnOptions, type TurnDefaults, type TurnOptions, turnDefaultsShape } from "./turn/options";
import { ChatTurn, type Turn } from "./turn/turn";
import { type TurnServices, toTurnInputs } from "./turn/turn-inputs";
import { TurnMessages } from "./turn/turn-messages";
import { TurnPhase } from "./turn/turn-phase";
import { parseOptions } from "./validation/parse";

export interface ClientOptions extends AskingClientOptions, TurnDefaults {
  /**
   * Keeps a turn's answers, so that the same question about the same messages is not asked twice. Takes
   * settings, a store to share between servers, or `false` for no cache. A store that fails is a miss.
   * `ask` and `decide` never use it. Default: this client's memory, for a day.
   * @example new DecisionClient({ provider, cache: { store: new Keyv(redis), ttlMs: 3_600_000 } });
   */
  cache?: CacheOptions | CacheStore | boolean;
}

const ownSchema = z.object(turnDefaultsShape);

/** Asks a decision model about a conversation. Without a provider, every question gets its fallback. */
export class DecisionClient extends AskingClient {
  readonly #turnDefaults: TurnDefaults;
  readonly #services: TurnServices;

  constructor(options: ClientOptions = {}) {
    const turnDefaults = parseOptions(ownSchema, options);
    const { cache, ...rest } = options;
    super(
      Object.fromEntries(Object.entries(rest).filter(([name]) => !Object.hasOwn(turnDefaultsShape, name))),
    );
    this.#turnDefaults = turnDefaults;
    this.#services = {
      cache: new AnswerCache(cache),
      templates: new TemplateCache(),
      report: (problem) => this.reporter.emit("problem", problem),
      dispatcher: (provider) => this.dispatcher(provider),
    };
  }

  /** Starts a turn of a chat. It asks nothing until something is rendered or a feature is run. */
  turn(options: TurnOptions): Turn {
    const parsed = withDefaults({ ...this.defaults, ...this.#turnDefaults }, parseTurnOptions(options));
    return new ChatTurn(
      new TurnPhase(toTurnInputs(parsed, this.#services), new TurnMessages(parsed.messages)),
    );
  }
}
