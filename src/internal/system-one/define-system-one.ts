import type { DecisionProvider, ProviderRequest, ProviderSettings } from "../../provider/contract";
import { defineProvider } from "../../provider/define-provider";
import { connect, type Service } from "../http/connect";
import type { RemoteOptions } from "../http/options";
import { Warmer } from "../http/warmer";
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
}

/** Makes a provider for a server that speaks System One, from its user's options. */
export function defineSystemOne(service: SystemOneService, options: RemoteOptions): DecisionProvider {
  const connection = connect({ ...SYSTEM_ONE_SERVICE, ...service }, options);
  const { server, model, address, settings, rest, checkKey } = connection;
  const protocol = new SystemOne({ server, model, limits: service.limits });
  const warmer = settings.billed ? undefined : new Warmer(connection, (signal) => protocol.warmUp(signal));
  const answer = (request: ProviderRequest): ReturnType<SystemOne["answer"]> =>
    protocol.answer(priced(request, service.usdPerInputToken));
  return defineProvider(
    {
      id: service.id,
      model,
      fingerprint: address,
      settings: { timeLimitMs: 1_500, deadlineMs: 15_000, ...settings, ...service.settings },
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
