/**
 * A client as an adapter for TanStack AI's `decide()`. It matches that interface by shape, and imports nothing from it.
 *
 * @module yeanay/tanstack
 */
import type { DecisionClient } from "../../decision-client";
import { type DecisionModelOptions, foreignDecider } from "../../foreign/decide-foreign";
import { type SystemOneAnswer, toSystemOneAnswers } from "../../foreign/system-one-answer";
import type { ForeignQuestion } from "../../foreign/translate";
import { toSubject } from "../../window/chat-in-state";

export type { DecisionModelOptions };

type Answers = Record<string, Exclude<SystemOneAnswer, { type: "refusal" }>>;

/** Fits TanStack AI's `EvaluateAdapter`. */
export interface EvaluateAdapter {
  readonly kind: "evaluate";
  readonly name: "yeanay";
  readonly model: string;
  "~types": { providerOptions: Record<string, never> };
  evaluate(call: {
    state: unknown;
    questions: Readonly<Record<string, ForeignQuestion>>;
    abortSignal?: AbortSignal;
    logger: Record<"request" | "errors", (message: string, details?: Record<string, unknown>) => void>;
  }): Promise<{
    model: string;
    provider: string;
    answers: Answers;
    usage: { promptTokens: number; completionTokens: number; totalTokens: number };
  }>;
}

/** A call that lacks an answer rejects with a `ProviderError`, which has the `reason`; `no_verdict` becomes a refusal. */
export function evaluateAdapter(client: DecisionClient, options: DecisionModelOptions = {}): EvaluateAdapter {
  const { modelId, decide } = foreignDecider(client, options);
  return {
    kind: "evaluate",
    name: "yeanay",
    model: modelId,
    "~types": { providerOptions: {} },
    async evaluate({ state, questions, abortSignal, logger }) {
      logger.request(`activity=evaluate provider=yeanay model=${modelId}`, {
        provider: "yeanay",
        model: modelId,
      });
      try {
        const { answers, model, usage: tokens } = await decide(toSubject(state), questions, abortSignal);
        const { inputTokens: promptTokens = 0, outputTokens: completionTokens = 0 } = tokens;
        const all = Object.entries(toSystemOneAnswers(questions, answers));
        const given = all.filter(([, { type }]) => type !== "refusal");
        const usage = { promptTokens, completionTokens, totalTokens: promptTokens + completionTokens };
        const result = { model, usage, answers: Object.fromEntries(given) as Answers };
        if (given.length === all.length) return { ...result, provider: "yeanay" };
        throw Object.assign(
          new Error("The model declined to answer."),
          { name: "EvaluateError", code: "refusal" },
          result,
        );
      } catch (error) {
        logger.errors("yeanay.evaluate failed", { error, source: "yeanay.evaluate" });
        throw error;
      }
    },
  };
}
