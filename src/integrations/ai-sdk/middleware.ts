import * as z from "zod/mini";
import { callSafely } from "../../client/events";
import type { DecisionClient } from "../../decision-client";
import { clientSchema } from "../../foreign/client-schema";
import { ESCAPED } from "../../template/escape";
import { type TurnOptions, turnSchema } from "../../turn/options";
import type { Turn } from "../../turn/turn";
import { functionSchema, parseOptions } from "../../validation/parse";
import type { Message } from "../../window/message";

export interface DecisionMiddlewareOptions extends Omit<TurnOptions, "messages" | "signal"> {
  /** Called with each rendered turn, as to save its snapshot. It is not awaited, and errors are ignored. */
  onTurn?: (turn: Turn) => unknown;
  /** Called when the prompt cannot be rendered, as past a template's limits. It is then sent as it was written. */
  onError?: (error: unknown) => unknown;
  /** Decides again at each step of a tool loop, with the calls and results so far in view. Default: false. */
  eachStep?: boolean;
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
  onError: z.optional(functionSchema<(error: unknown) => unknown>()),
  eachStep: z.optional(z.boolean()),
});

/** A condition that names a decision outside its quotes. */
const DECISION_TAG =
  /(?:\{\{|<<)\s*(?:[#＃]\s*if|(?:#\s*)?(?:else\s*|el)if)\b(?:[^{}"]|"[^"]{0,500}"|\{\{[^{}]*\}\}){0,2000}?\bdecision(?:_choice)?\s*[:：]/i;

/**
 * A middleware for `wrapLanguageModel()` that renders each system message that holds a decision, against the rest of
 * the prompt. Without an answer, blocks take their default branches and the call goes on.
 */
export function decisionMiddleware(
  client: DecisionClient,
  options: DecisionMiddlewareOptions = {},
): DecisionMiddleware {
  parseOptions(clientSchema, client, "client");
  parseOptions(optionsSchema, options);
  const { onTurn, onError, eachStep, ...turnOptions } = options;
  const includeWithTools = (): TurnOptions["include"] => [
    ...new Set([...(turnOptions.include ?? client.defaults.include ?? []), "tool" as const]),
  ];

  async function rendered(params: CallParams, modelId: string): Promise<readonly Message[]> {
    const templates = params.prompt.filter(isTemplate);
    const chat = params.prompt.filter((message) => !isTemplate(message)).map(unescaped);
    if (templates.length === 0)
      return chat.every((one, at) => one === params.prompt[at]) ? params.prompt : chat;
    const turn = client.turn({
      model: modelId,
      ...turnOptions,
      ...(eachStep && { include: includeWithTools() }),
      messages: eachStep ? withoutWordsOfSteps(chat) : chat.slice(0, firstStepOf(chat)),
      signal: params.abortSignal,
    });
    const texts = await turn.render(templates.map(({ content }) => content));
    if (onTurn && !params.abortSignal?.aborted) callSafely(onTurn, turn);
    return params.prompt.flatMap((message) => {
      const content = texts[templates.indexOf(message as (typeof templates)[number])];
      // Some services refuse an empty system message.
      return content === undefined ? [unescaped(message)] : content ? [{ ...message, content }] : [];
    });
  }

  return {
    specificationVersion: "v4",
    async transformParams({ params, model }) {
      const prompt = await rendered(params, model.modelId).catch((error) => {
        if (onError) callSafely(onError, error);
        return params.prompt;
      });
      params.abortSignal?.throwIfAborted();
      return prompt === params.prompt ? params : { ...params, prompt };
    },
  };
}

function isInstruction(message: Message): message is Message & { content: string } {
  return message.role === "system" && typeof message.content === "string";
}

function isTemplate(message: Message): message is Message & { content: string } {
  return isInstruction(message) && DECISION_TAG.test(message.content.replace(ESCAPED, ""));
}

/** An instruction without a decision is no template, so only what `escapeTemplate()` added is taken off. */
function unescaped(message: Message): Message {
  const content = isInstruction(message) ? message.content.replace(ESCAPED, "$2") : message.content;
  return content === message.content ? message : { ...message, content };
}

/** Where the tool loop under way begins. All its steps are one turn, with one move of the timers. */
function firstStepOf(chat: readonly Message[]): number {
  const isStep = ({ role, content }: Message): boolean =>
    role === "tool" || (Array.isArray(content) && content.some(({ type }) => type === "tool-call"));
  return chat.findLastIndex((message) => !isStep(message)) + 1;
}

/** What the model says between its calls would count as a new message, and so as a new turn. */
function withoutWordsOfSteps(chat: readonly Message[]): Message[] {
  const first = firstStepOf(chat);
  return chat.map((message, at) =>
    at < first || !Array.isArray(message.content)
      ? message
      : { ...message, content: message.content.filter(({ type }) => type !== "text") },
  );
}
