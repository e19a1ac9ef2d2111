import * as z from "zod/mini";
import { ProviderError } from "../policy/provider-error";
import type { DecisionProvider, ProviderRequest, ProviderResult } from "../provider/contract";
import { defineProvider, type ProviderOptions } from "../provider/define-provider";
import type { Failure } from "../questions/reason";
import { parseOptions } from "../validation/parse";
import { estimateStateTokens } from "../window/estimate";
import { Mistakes, type StrictOption, strictSchema } from "./mistakes";
import { answerKey, parseRecording, type Recording, windowKey } from "./recording";

export interface ReplayOptions extends Pick<ProviderOptions, "id" | "threshold" | "profile">, StrictOption {}

export interface ReplayProvider extends DecisionProvider {
  /** Throws if a question was not in the recording. */
  verify(): void;
}

const UNRECORDED: Failure = {
  reason: "no_verdict",
  message: "The recording has no answer to this question.",
};

const replayOptions = z.looseObject({ strict: z._default(strictSchema, true) });

/**
 * Gives a recorded provider's answers again, with its id, threshold and profile, in any order and any batches.
 * It takes a recording or its JSON text, and is strict by default.
 */
export function replayProvider(recording: Recording | string, options: ReplayOptions = {}): ReplayProvider {
  const { provider: id, model, settings, tokenCounts, smallerBudgets, answers } = parseRecording(recording);
  const { strict, ...common } = parseOptions(replayOptions, options);
  const mistakes = new Mistakes(strict);
  const results = new Map(answers.map(({ key, result }) => [key, result]));

  function answer({ state, questions, isTest }: ProviderRequest): ProviderResult[] {
    const window = windowKey(state);
    const found = questions.map((question) => results.get(answerKey(window, question)));
    const tokenBudget = smallerBudgets[window];
    if (tokenBudget && found.includes(undefined))
      throw new ProviderError("too_large", "The recorded provider refused this window.", { tokenBudget });
    return questions.map(({ text }, index) => found[index] ?? (isTest ? { probability: 1 } : missing(text)));
  }

  function missing(text: string): Failure {
    const known = answers.some(({ statement }) => statement === text);
    const problem = known ? "was recorded with other messages or options" : "is not in the recording";
    mistakes.unexpected(`"${text}" ${problem}. Record again.`);
    return UNRECORDED;
  }

  const provider = defineProvider(
    {
      id,
      model,
      fingerprint: `replay ${Math.random()}`,
      settings: { ...settings, concurrency: 256 },
      countTokens: (state) => tokenCounts[windowKey(state)] ?? estimateStateTokens(state),
      answer,
    },
    { ...(options.profile === undefined && { threshold: settings.threshold }), ...common },
  );
  return { ...provider, verify: () => mistakes.verify() };
}
