import {
  type DecisionProvider,
  defineProvider,
  type ProviderDefinition,
  type ProviderRequest,
} from "yeanay/provider";

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Answers each yes/no question with the number in its text, such as "0.7", after `delayMs`. */
export function echoProvider(
  definition: Partial<ProviderDefinition> = {},
  delayMs = 0,
): DecisionProvider & { requests: ProviderRequest[] } {
  const requests: ProviderRequest[] = [];
  const provider = defineProvider({
    id: "echo",
    ...definition,
    async answer(request) {
      requests.push(request);
      if (delayMs > 0) await sleep(delayMs);
      return (
        definition.answer?.(request) ??
        request.questions.map(({ text }) => ({ probability: Number.parseFloat(text) }))
      );
    },
  });
  return Object.assign(provider, { requests });
}

export const never = (): Promise<never> => new Promise(() => {});
