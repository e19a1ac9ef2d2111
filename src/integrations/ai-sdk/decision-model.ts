import type { DecisionClient } from "../../decision-client";
import { type DecisionModelOptions, foreignDecider } from "../../foreign/decide-foreign";
import { type Answer, isAnsweredYesNo } from "../../questions/answer";
import type { DecisionModel, SdkCall, SdkResult } from "./specification";
import { subjectOf } from "./subject";

/**
 * A client as a model for the AI SDK's `experimental_decide()`. That interface has no missing answers, so a call
 * that lacks one rejects with a `ProviderError`, which has the `reason`; `no_verdict` becomes a refusal.
 */
export function decisionModel(client: DecisionClient, options: DecisionModelOptions = {}): DecisionModel {
  const { modelId, decide } = foreignDecider(client, options);
  return {
    specificationVersion: "v4",
    provider: "yeanay",
    modelId,
    supportedQuestionTypes: ["boolean", "choice", "score"],
    async doDecide({ state, questions, abortSignal, ...settings }): Promise<SdkResult> {
      const { answers, own, model, usage } = await decide(subjectOf(state), questions, abortSignal);
      return {
        answers,
        warnings: warningsOf(Object.values(own), settings),
        usage,
        response: { modelId: model },
        providerMetadata: { yeanay: toMetadata(own) },
      };
    },
  };
}

function warningsOf(answers: readonly Answer[], settings: Partial<SdkCall>): SdkResult["warnings"] {
  const ignored = (["reasoning", "maxOutputTokens"] as const).filter(
    (name) => ![undefined, "provider-default"].includes(settings[name] as string),
  );
  const notes = [
    answers.some(({ truncated }) => truncated) && "The chat did not fit, so the model read only its end.",
    answers.some(({ basis }) => basis === "binary") &&
      "The model gave only a word, so its probabilities are 0 or 1.",
  ];
  return [
    ...ignored.map((feature) => ({ type: "unsupported", feature }) as const),
    ...notes.flatMap((message) => (message ? [{ type: "other", message } as const] : [])),
  ];
}

function toMetadata(answers: Record<string, Answer>): SdkResult["providerMetadata"]["yeanay"] {
  return Object.fromEntries(
    Object.entries(answers).flatMap(([id, answer]) => {
      if (answer.status === "unanswered") return [];
      const { provider, basis } = answer;
      return [[id, { provider, basis, ...(isAnsweredYesNo(answer) && { threshold: answer.threshold }) }]];
    }),
  );
}
