import * as z from "zod/mini";
import { callSafely } from "../../client/events";
import type { DecisionClient } from "../../decision-client";
import { type TurnOptions, turnSchema } from "../../turn/options";
import type { Turn } from "../../turn/turn";
import { functionSchema, parseOptions } from "../../validation/parse";
import type { Message } from "../../window/message";
import { clientSchema } from "./client-schema";

export interface DecisionMiddlewareOptions extends Omit<TurnOptions, "messages" | "signal"> {
  /** Called with each rendered turn, as to save its snapshot. It is not awaited, and errors are ignored. */
  onTurn?: (turn: Turn) => unknown;
}

interface CallParams {
  readonly prompt: readonly Message[];
  readonly abortSignal?: AbortSignal;
}

/** Fits the AI SDK's `LanguageModelMiddleware`. */
export interface DecisionMiddleware {
  readonly specificationVersion: "v4";
  transformParams<Params extends CallParams>(call: {
    params: Params;
    model: { readonly modelId: string };
  }): Promise<Params>;
}

const optionsSchema = z.extend(z.omit(turnSchema, { messages: true, signal: true }), {
  onTurn: z.optional(functionSchema<(turn: Turn) => unknown>()),
});

/**
 * A middleware for `wrapLanguageModel()` that renders each system message as a template, against the rest of the
 * prompt. Without an answer, blocks take their default branches and the call goes on.
 */
export function decisionMiddleware(
  client: DecisionClient,
  options: DecisionMiddlewareOptions = {},
): DecisionMiddleware {
  parseOptions(clientSchema, client, "client");
  parseOptions(optionsSchema, options);
  const { onTurn, ...turnOptions } = options;
  return {
    specificationVersion: "v4",
    async transformParams({ params, model }) {
      const templates = params.prompt.filter(isTemplate);
      if (templates.length === 0) return params;
      const turn = client.turn({
        model: model.modelId,
        ...turnOptions,
        messages: chatOf(params.prompt),
        signal: params.abortSignal,
      });
      const texts = await turn.render(templates.map(({ content }) => content));
      params.abortSignal?.throwIfAborted();
      if (onTurn) callSafely(onTurn, turn);
      const prompt = params.prompt.flatMap((message) => {
        if (!isTemplate(message)) return [message];
        const content = texts[templates.indexOf(message)];
        // Some services refuse an empty system message.
        return content ? [{ ...message, content }] : [];
      });
      return { ...params, prompt };
    },
  };
}

function isTemplate(message: Message): message is Message & { content: string } {
  return message.role === "system" && typeof message.content === "string" && /\{\{|<</.test(message.content);
}

/** Leaves out the steps of a tool loop under way, so that they are one turn: one prompt, one move of the timers. */
function chatOf(prompt: readonly Message[]): Message[] {
  const chat = prompt.filter((message) => !isTemplate(message));
  const isStep = ({ role, content }: Message): boolean =>
    role === "tool" || (Array.isArray(content) && content.some(({ type }) => type === "tool-call"));
  return chat.slice(0, chat.findLastIndex((message) => !isStep(message)) + 1);
}
