import * as z from "zod/mini";
import { CONTRACT_VERSION, type DecisionProvider } from "../provider/contract";
import { isObject } from "../validation/is-object";
import { parseOptions, textSchema } from "../validation/parse";

export interface ChainOptions {
  /** The chain's name in `client.use()` and in a call's `provider` option. Default: "chain". */
  id?: string;
  /**
   * How close a call must be to go to the next provider too, 0 to 0.5. With 0.15 and a threshold of 0.5,
   * that is a probability between 0.35 and 0.65, or a choice whose best two options are under 0.3 apart.
   * Default: 0, which passes on only what went unanswered.
   */
  margin?: number;
}

/** Providers that are asked in turn. A client takes one wherever it takes a provider. */
export interface ProviderChain {
  readonly id: string;
  readonly providers: readonly Provider[];
  readonly margin: number;
}

/** A provider, or a chain of them. */
export type Provider = DecisionProvider | ProviderChain;

export function isChain(provider: Provider): provider is ProviderChain {
  return "providers" in provider && !("contractVersion" in provider);
}

/** The provider itself, or all those of a chain. */
export function providersIn(provider: Provider): DecisionProvider[] {
  return isChain(provider) ? provider.providers.flatMap(providersIn) : [provider];
}

export const providerSchema = z.custom<Provider>(
  (value) =>
    isObject(value) &&
    (isChain(value as Provider) || (value as DecisionProvider).contractVersion === CONTRACT_VERSION),
  `expected a provider, such as builtin(), of contract version ${CONTRACT_VERSION}`,
);

const chainOptions = z.strictObject({
  id: z.optional(textSchema),
  margin: z.optional(z.number().check(z.gte(0), z.lte(0.5))),
});

/** Asks each provider what the one before it left open. Each keeps its own threshold, limits and circuit breaker. */
export function chain(providers: readonly Provider[], options: ChainOptions = {}): ProviderChain {
  const { id = "chain", margin = 0 } = parseOptions(chainOptions, options);
  return {
    id,
    margin,
    providers: parseOptions(z.array(providerSchema).check(z.minLength(1)), providers, "providers"),
  };
}
