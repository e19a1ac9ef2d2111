/**
 * A client as one of LangChain's decision models. It needs `@langchain/core`.
 *
 * @module yeanay/langchain
 */
import {
  BaseDecisionModel,
  type ClassifierResponse,
  parseClassifierResponse,
  type Question,
  type State,
} from "@langchain/core/decisions";
import { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { DecisionClient } from "../../decision-client";
import { type DecisionModelOptions, type ForeignDecider, foreignDecider } from "../../foreign/decide-foreign";
import { toSystemOneAnswers } from "../../foreign/system-one-answer";
import { ProviderError } from "../../policy/provider-error";
import { isFields } from "../../validation/is-object";
import { toSubject } from "../../window/chat-in-state";
import { MAX_DEPTH } from "../../window/message";
import { recentMessages } from "../../window/recent-messages";

export type { DecisionModelOptions };

class YeanayDecisionModel extends BaseDecisionModel {
  lc_namespace = ["yeanay", "decisions"];
  readonly #decide: ForeignDecider["decide"];

  constructor({ modelId, decide }: ForeignDecider) {
    super({ model: modelId });
    this.#decide = decide;
  }

  get _provider(): string {
    return "yeanay";
  }

  async _classify(
    state: State,
    questions: Record<string, Question>,
    config?: Partial<RunnableConfig>,
  ): Promise<ClassifierResponse> {
    const subject = toSubject(BaseMessage.isInstance(state) ? [state] : state);
    const plain =
      "state" in subject
        ? { state: withPlainMessages(state) }
        : { ...subject, facts: withPlainMessages(subject.facts) as object };
    const { answers, model, usage, own } = await this.#decide(plain, questions, config?.signal);
    const refused = Object.values(own).find(({ reason }) => reason);
    if (refused?.reason) throw new ProviderError(refused.reason, refused.message);
    const { inputTokens, outputTokens = 0 } = usage;
    return parseClassifierResponse({
      model,
      answers: toSystemOneAnswers(questions, answers),
      ...(inputTokens !== undefined && {
        usage_metadata: {
          input_tokens: inputTokens,
          output_tokens: outputTokens,
          total_tokens: inputTokens + outputTokens,
        },
      }),
    });
  }
}

/** A message anywhere in a state is given as who said what, without LangChain's own fields. */
function withPlainMessages(value: unknown): unknown {
  if (BaseMessage.isInstance(value)) {
    const read = recentMessages([value], { include: ["system", "tool"], depth: MAX_DEPTH });
    return read.length === 1 ? read[0] : read;
  }
  if (Array.isArray(value)) return value.map(withPlainMessages);
  if (!isFields(value) || Object.prototype.toString.call(value) !== "[object Object]") return value;
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, withPlainMessages(one)]));
}

/** That interface has no missing answers, so a call that lacks one rejects with a `ProviderError`, which has the `reason`. */
export function decisionModel(client: DecisionClient, options: DecisionModelOptions = {}): BaseDecisionModel {
  return new YeanayDecisionModel(foreignDecider(client, options));
}
