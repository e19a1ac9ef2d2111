import { ProviderError } from "../../policy/provider-error";
import type { DecisionProvider, ProviderRequest, ProviderSettings } from "../../provider/contract";
import { defineProvider } from "../../provider/define-provider";
import { connect, type Service } from "../http/connect";
import type { RemoteOptions } from "../http/options";
import { budgetFor } from "../http/overflow";
import type { RemoteServer } from "../http/remote-server";
import { Warmer } from "../http/warmer";
import type { SystemOneDialect } from "./dialect";
import type { RequestLimits } from "./split";
import { SYSTEM_ONE_SERVICE, SystemOne } from "./system-one";

/** What tells one System One service from another. Left out, it is as for a self-hosted server. */
export interface SystemOneService extends Partial<Service> {
  /** The provider's name in a client, unless its user passes another `id`. */
  readonly id: string;
  /** What one request may hold; more is split. Default: 64 questions and 62 KiB. */
  readonly limits?: RequestLimits;
  /** Provider settings to change. Here `timeLimitMs` defaults to 1,500 and `deadlineMs` to 15,000. */
  readonly settings?: Partial<ProviderSettings>;
  /** US dollars for an input token, to report the cost where replies do not give it. Default: none. */
  readonly usdPerInputToken?: number;
  /** For yeanay's own packages. It may change in any release. */
  readonly dialect?: SystemOneDialect;
  /** @internal Finds the model's context, before the first long window is sent. */
  lookUpContext?(server: RemoteServer, model: string, signal: AbortSignal): Promise<number | undefined>;
}

const TOKEN_BUDGET = 3_500;
const SMALL_WINDOW_TOKENS = 1_000;
const LOOK_UP_EVERY_MS = 300_000;
/** Its even chance lies there. */
const OPEN_JEV_THRESHOLD = 0.1;

/** Makes a provider for a server that speaks System One, from its user's options. */
export function defineSystemOne(service: SystemOneService, options: RemoteOptions): DecisionProvider {
  const connection = connect({ ...SYSTEM_ONE_SERVICE, ...service }, options);
  const { server, model, fingerprint, settings, rest, checkKey } = connection;
  const protocol = new SystemOne({ server, model, limits: service.limits, dialect: service.dialect });
  const warmer = settings.billed ? undefined : new Warmer(connection, (signal) => protocol.warmUp(signal));
  const tokenBudget = (): number =>
    Math.min(
      service.settings?.tokenBudget ?? TOKEN_BUDGET,
      budgetFor(server.context ?? Number.POSITIVE_INFINITY),
    );
  let lookUp: { until: number; done: Promise<unknown> } | undefined;
  async function answer(request: ProviderRequest): ReturnType<SystemOne["answer"]> {
    if (service.lookUpContext && request.stateTokens > SMALL_WINDOW_TOKENS) {
      if (!lookUp || performance.now() >= lookUp.until) {
        const finding = service.lookUpContext(server, model ?? "", request.signal);
        lookUp = {
          until: performance.now() + LOOK_UP_EVERY_MS,
          done: finding.then((tokens) => (server.context = tokens)),
        };
      }
      await lookUp.done;
      if (server.context && request.stateTokens > budgetFor(server.context))
        throw new ProviderError("too_large", `The model takes ${server.context} tokens. Send less.`, {
          tokenBudget: tokenBudget(),
        });
    }
    return protocol.answer(priced(request, service.usdPerInputToken));
  }
  return defineProvider(
    {
      id: service.id,
      model,
      fingerprint,
      settings: () => ({
        timeLimitMs: 1_500,
        deadlineMs: 15_000,
        ...(/open-?jev/i.test(protocol.answeredBy ?? model ?? "") && { threshold: OPEN_JEV_THRESHOLD }),
        ...settings,
        ...service.settings,
        tokenBudget: tokenBudget(),
      }),
      answer: warmer ? (request) => warmer.attend(request.signal, () => answer(request)) : answer,
      split: (questions, state) => protocol.split(questions, state),
      check: service.hostedAt ? checkKey : async ({ signal }) => void (await server.check("/health", signal)),
      ...warmer?.methods,
    },
    rest,
  );
}

function priced(request: ProviderRequest, usdPerInputToken: number | undefined): ProviderRequest {
  if (!usdPerInputToken) return request;
  return {
    ...request,
    addUsage: ({ inputTokens, costUsd = inputTokens && inputTokens * usdPerInputToken, ...usage }) =>
      request.addUsage({ ...usage, inputTokens, costUsd }),
  };
}
