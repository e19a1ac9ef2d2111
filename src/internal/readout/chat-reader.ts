import * as z from "zod/mini";
import { DEFERRED, isDeferred } from "../../policy/deferring";
import { logOdds } from "../../policy/odds";
import { ProviderError } from "../../policy/provider-error";
import type { Reading } from "../../policy/to-answer";
import { type ProviderRequest, type ProviderSettings, THINKING_TIME_LIMIT_MS } from "../../provider/contract";
import { byName, optionsOf, outcomesOf, type Question } from "../../questions/question";
import { fullStatement } from "../../questions/wording";
import { parseOptions } from "../../validation/parse";
import { readByOption } from "./by-option";
import { type ChatMessage, chatPrompt, LETTERS, letteredQuestion, yesNoQuestion } from "./prompts";
import {
  type ChatReply,
  type Labels,
  type LabelWeights,
  readAfterThinking,
  readOneWord,
  showsReasoning,
} from "./reply";

export interface ThinkingOptions {
  /**
   * Whether a chat model may reason before it answers, for up to 1,024 tokens: "off" never, "allowed" always.
   * Default: "auto", which asks for one word, and allows reasoning while the model keeps starting to reason.
   */
  thinking?: "auto" | "off" | "allowed";
  /** Asks a reasoning model even while the chat's reply waits. Default: false, which gives `deferred`. */
  thinkBeforeReply?: boolean;
}

export interface Completion {
  readonly messages: readonly ChatMessage[];
  /** If false, switch the model's reasoning off. */
  readonly think: boolean;
  readonly maxTokens: number;
}

/** Runs one prompt through a chat model. */
export type Complete = (completion: Completion, request: ProviderRequest) => Promise<ChatReply>;

const MAX_THINKING_TOKENS = 1_024;
const REASONED_REPLIES_TO_THINK = 2;
/** Then one word is tried again, since the server may have loaded another model, or a chat misled this one. */
const THINKING_HOLDS_MS = 60_000;
const YES_NO = [
  ["yes", "y", "true"],
  ["no", "n", "false"],
];

const thinkingSchema = z.object({
  thinking: z.optional(z.enum(["auto", "off", "allowed"])),
  thinkBeforeReply: z.optional(z.boolean()),
});

/** Gets probabilities out of an ordinary chat model, and keeps track of whether it needs to think. */
export class ChatReader {
  readonly #complete: Complete;
  readonly #mode: NonNullable<ThinkingOptions["thinking"]>;
  readonly #thinkBeforeReply: boolean;
  /** As listeners were last told. */
  #wasSwitched = false;
  #thinksUntil: number;
  #reasonedReplies = 0;

  constructor(complete: Complete, options: ThinkingOptions) {
    const { thinking = "auto", thinkBeforeReply = false } = parseOptions(thinkingSchema, options);
    this.#complete = complete;
    this.#mode = thinking;
    this.#thinkBeforeReply = thinkBeforeReply;
    this.#thinksUntil = thinking === "allowed" ? Number.POSITIVE_INFINITY : 0;
  }

  get #thinks(): boolean {
    return performance.now() < this.#thinksUntil;
  }

  /** To be spread into the provider's settings. */
  get settings(): Pick<ProviderSettings, "batchSize" | "thinks" | "thinkBeforeReply"> {
    return { batchSize: 1, thinks: this.#thinks, thinkBeforeReply: this.#thinkBeforeReply };
  }

  /** A provider's `answer` method. */
  async answer(request: ProviderRequest): Promise<Reading[]> {
    const readings: Reading[] = [];
    for (const question of request.questions) readings.push(await this.#read(question, request));
    return readings;
  }

  async #read(question: Question, request: ProviderRequest): Promise<Reading> {
    if (question.kind === "yesNo") {
      const { weights, binary } = await this.#ask(yesNoQuestion(fullStatement(question)), YES_NO, request);
      return { probability: weights[0], binary };
    }
    const options = optionsOf(question);
    if (options.length <= LETTERS.length) {
      const labels = options.map((_, index) => LETTERS.slice(index, index + 1));
      const { weights, binary } = await this.#ask(letteredQuestion(question.text, options), labels, request);
      return { probabilities: byName(outcomesOf(question), weights), binary };
    }
    let binary = false;
    const reading = await readByOption(question, async (statement) => {
      const read = await this.#ask(yesNoQuestion(statement), YES_NO, request);
      binary ||= read.binary;
      return logOdds(read.weights[0] ?? 0);
    });
    return { ...reading, binary };
  }

  async #ask(question: string, labels: Labels, request: ProviderRequest): Promise<LabelWeights> {
    const messages = chatPrompt(request.state, question);
    if (request.isTest && this.#mode === "auto") return this.#findMode(messages, labels, request);
    if (this.#thinks) return this.#askThinking(messages, labels, request);
    const read = await this.#askOneWord(messages, labels, request);
    const isRecheck = this.#wasSwitched;
    if (this.#mode === "auto") this.#setThinks(this.#reasonedReplies >= REASONED_REPLIES_TO_THINK, request);
    if (read) return read;
    if (isRecheck && this.#thinks) {
      if (isDeferred(request.phase, this.settings))
        throw new ProviderError(DEFERRED.reason, DEFERRED.message);
      request.extendTimeLimit(THINKING_TIME_LIMIT_MS);
      return this.#askThinking(messages, labels, request);
    }
    throw new ProviderError(
      "no_verdict",
      'The model did not answer in one word. Set `thinking: "allowed"`, or use a model that answers directly.',
    );
  }

  /** A test tries one word first, which is how a model that was switched to thinking gets back. */
  async #findMode(messages: ChatMessage[], labels: Labels, request: ProviderRequest): Promise<LabelWeights> {
    const direct = await this.#askOneWord(messages, labels, request);
    if (!direct && !this.#thinks) request.extendTimeLimit(THINKING_TIME_LIMIT_MS);
    const read = direct ?? (await this.#askThinking(messages, labels, request));
    this.#reasonedReplies = direct ? 0 : REASONED_REPLIES_TO_THINK;
    this.#setThinks(!direct, request);
    return read;
  }

  async #askOneWord(
    messages: ChatMessage[],
    labels: Labels,
    request: ProviderRequest,
  ): Promise<LabelWeights | undefined> {
    const reply = await this.#complete({ messages, think: false, maxTokens: 1 }, request);
    this.#reasonedReplies = showsReasoning(reply) ? this.#reasonedReplies + 1 : 0;
    return readOneWord(reply, labels);
  }

  async #askThinking(
    messages: ChatMessage[],
    labels: Labels,
    request: ProviderRequest,
  ): Promise<LabelWeights> {
    const reply = await this.#complete({ messages, think: true, maxTokens: MAX_THINKING_TOKENS }, request);
    const read = readAfterThinking(reply, labels);
    if (read) return read;
    throw new ProviderError(
      "no_verdict",
      `The model gave no verdict within ${MAX_THINKING_TOKENS} tokens. Try another model.`,
    );
  }

  #setThinks(thinks: boolean, request: ProviderRequest): void {
    this.#thinksUntil = thinks ? performance.now() + THINKING_HOLDS_MS : 0;
    if (thinks === this.#wasSwitched) return;
    this.#wasSwitched = thinks;
    request.emit({ type: "thinking", thinks });
  }
}
