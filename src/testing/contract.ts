import { DecisionClient } from "../decision-client";
import type { DecisionProvider } from "../provider/contract";
import { CHECKS } from "./contract-checks";

export interface ContractOptions {
  /** How far two probabilities for one question may differ before a check fails. Default: 0.02. */
  tolerance?: number;
}

/** One rule of the contract. `run` rejects if the provider breaks it. */
export interface ContractCheck {
  readonly name: string;
  run(): Promise<void>;
}

/**
 * The rules that every provider must keep, as tests for any runner. They judge the form of the answers, not the
 * model's wits. Each makes a provider of its own with `create`, and disposes of it.
 *
 * @example
 * for (const { name, run } of providerContract(() => myProvider())) test(name, run);
 */
export function providerContract(
  create: () => DecisionProvider | Promise<DecisionProvider>,
  { tolerance = 0.02 }: ContractOptions = {},
): ContractCheck[] {
  return Object.entries(CHECKS).map(([name, check]) => ({
    name,
    run: async (): Promise<void> => {
      const provider = await create();
      const client = new DecisionClient({ provider });
      try {
        await check({ client, provider, tolerance });
      } finally {
        await client.dispose();
      }
    },
  }));
}
