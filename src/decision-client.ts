import * as z from "zod/mini";
import { BaseClient } from "./client/base-client";
import { type BaseClientOptions, withDefaults } from "./client/options";
import { parseOptions } from "./questions/parse";
import { AnswerCache, type CacheOptions, type CacheStore } from "./turn/cache";
import { Chat } from "./turn/chat";
import { parseTurnOptions, type TurnDefaults, type TurnOptions, turnDefaultsShape } from "./turn/options";
import { type TurnServices, toSetting } from "./turn/setting";
import { Stage } from "./turn/stage";
import { TemplateCache } from "./turn/template-cache";
import { StagedTurn, type Turn } from "./turn/turn";

export interface ClientOptions extends BaseClientOptions, TurnDefaults {
  /**
   * Where turns keep their answers: settings, a store to share such as a Keyv, or `false` for nowhere.
   * Default: this client's memory.
   */
  cache?: CacheOptions | CacheStore | boolean;
}

const ownSchema = z.object(turnDefaultsShape);

/** Asks a decision model about a conversation. Without a provider, every question gets its fallback. */
export class DecisionClient extends BaseClient {
  readonly #turnDefaults: TurnDefaults;
  readonly #services: TurnServices;

  constructor(options: ClientOptions = {}) {
    const turnDefaults = parseOptions(ownSchema, options);
    const { cache, maxStatements: _, delimiters: __, ...base } = options;
    super(base);
    this.#turnDefaults = turnDefaults;
    this.#services = {
      cache: new AnswerCache(cache),
      templates: new TemplateCache(),
      route: (provider) => this.route(provider),
    };
  }

  /** Starts a turn of a chat. It asks nothing until something is rendered or a feature is run. */
  turn(options: TurnOptions): Turn {
    const parsed = withDefaults({ ...this.defaults, ...this.#turnDefaults }, parseTurnOptions(options));
    return new StagedTurn(new Stage(toSetting(parsed, this.#services), new Chat(parsed.messages)));
  }
}
