import * as z from "zod/mini";
import type { ClientEvents } from "../../client/events";
import { type CallOptions, callShape, withDefaults } from "../../client/options";
import type { DecisionClient } from "../../decision-client";
import { sum } from "../../policy/odds";
import { ProviderError } from "../../policy/provider-error";
import { type Answer, isAnsweredYesNo } from "../../questions/answer";
import { parseOptions, textSchema } from "../../validation/parse";
import { MAX_DEPTH } from "../../window/message";
import { clientSchema } from "./client-schema";
import type { DecisionModel, SdkAnswer, SdkCall, SdkResult } from "./specification";
import { subjectOf } from "./subject";
import { type Translation, translate } from "./translate";

export interface DecisionModelOptions extends Omit<CallOptions, "signal"> {
  /** The model's name in the AI SDK's results and telemetry. Default: "default". */
  modelId?: string;
}

const { signal: _, ...shape } = callShape;
const optionsSchema = z.strictObject({ ...shape, modelId: z.optional(textSchema) });

/**
 * A client as a model for the AI SDK's `experimental_decide()`. That interface has no missing answers, so a call
 * that lacks one rejects with a `ProviderError`, which has the `reason`; `no_verdict` becomes a refusal.
 */
export function decisionModel(client: DecisionClient, options: DecisionModelOptions = {}): DecisionModel {
  parseOptions(clientSchema, client, "client");
  const { modelId = "default", ...given } = parseOptions(optionsSchema, options);
  // The caller chose the state, so all of it is read.
  const call = withDefaults({ depth: MAX_DEPTH, include: ["system", "tool"] }, given);
  return {
    specificationVersion: "v4",
    provider: "yeanay",
    modelId,
    supportedQuestionTypes: ["boolean", "choice", "score"],
    async doDecide({ state, questions, abortSignal: signal, ...settings }): Promise<SdkResult> {
      const translations = Object.entries(questions).map(([id, each]) => [id, translate(each, id)] as const);
      const ours = translations.flatMap(([id, { question }]) => (question ? [[id, question] as const] : []));
      const requests: ClientEvents["request"][] = [];
      const onRequest = (request: ClientEvents["request"]): unknown =>
        requests.push(request) && call.onRequest?.(request);
      const answers = await client.decide(Object.fromEntries(ours), {
        ...call,
        ...subjectOf(state),
        signal,
        onRequest,
      });
      const total = (key: "inputTokens" | "outputTokens"): number | undefined =>
        requests.some(({ usage }) => usage[key] !== undefined)
          ? sum(requests.map(({ usage }) => usage[key] ?? 0))
          : undefined;
      const answered = Object.values(answers).find(({ status }) => status === "answered");
      signal?.throwIfAborted();
      return {
        answers: Object.fromEntries(
          translations.map(([id, each]) => [id, toSdkAnswer(each, answers[id] as Answer)]),
        ),
        warnings: warningsOf(Object.values(answers), settings),
        usage: { inputTokens: total("inputTokens"), outputTokens: total("outputTokens") },
        response: { modelId: answered?.model ?? answered?.provider ?? modelId },
        providerMetadata: { yeanay: toMetadata(answers) },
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

function toSdkAnswer(translation: Translation, answer: Answer): SdkAnswer {
  if (!translation.question) return translation.settled;
  if (answer.status === "answered") return translation.back(answer);
  if (answer.reason === "no_verdict") return { type: "refusal" };
  throw new ProviderError(answer.reason, answer.message);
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
