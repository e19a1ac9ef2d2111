import * as z from "zod/mini";
import { ProviderError } from "../policy/provider-error";
import { Scope } from "../policy/scope";
import type {
  DecisionProvider,
  ProviderRequest,
  ProviderResult,
  ProviderSettings,
} from "../provider/contract";
import { defineProvider, type ProviderOptions } from "../provider/define-provider";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import { parseOptions } from "../validation/parse";
import type { State } from "../window/state";
import { Mistakes, type StrictOption, strictSchema } from "./mistakes";
import {
  answerSchema,
  matcherSchema,
  matches,
  type QuestionMatcher,
  replySchema,
  type ScriptedReply,
  toAnswering,
  toResult,
} from "./script";

export interface ScriptOptions extends ProviderOptions, StrictOption {
  /** The reply where no rule has one. Default: the question goes unanswered, as `no_verdict`. */
  otherwise?: ScriptedReply;
  /** Milliseconds that each answer takes, to test timeouts. Default: 0, which sets no timer. */
  delayMs?: number;
  /** What the provider declares, such as `batchSize: 1` or `thinks: true`. */
  settings?: Partial<ProviderSettings>;
}

/** One request, as the provider got it. */
export interface ScriptedCall {
  readonly state: State;
  readonly questions: readonly Question[];
}

export interface ScriptedProvider extends DecisionProvider {
  /** Every request so far, oldest first. */
  readonly calls: readonly ScriptedCall[];
  /** The text of every question so far, in order. */
  readonly asked: readonly string[];
  /** Adds a rule, which wins over earlier ones. */
  when(matcher: QuestionMatcher, reply: ScriptedReply, options?: { delayMs?: number }): ScriptedProvider;
  /** Throws if a question had no answer in the script, or one that did not fit it. */
  verify(): void;
}

interface Rule {
  readonly matcher: QuestionMatcher;
  readonly answering: ReturnType<typeof toAnswering>;
  readonly delayMs: number;
}

const UNSCRIPTED: Failure = { reason: "no_verdict", message: "The script has no answer to this question." };

const delaySchema = z.optional(z.number().check(z.gte(0)));
const ruleOptions = z.strictObject({ delayMs: delaySchema });
const scriptOptions = z.looseObject({
  strict: strictSchema,
  otherwise: z.optional(replySchema),
  delayMs: delaySchema,
  settings: z.optional(z.custom<Partial<ProviderSettings>>()),
});

/**
 * A provider that answers from a script, for a host's own tests. It is not strict by default.
 *
 * @example
 * scriptedProvider({ "A fight starts.": true, "Mira's mood": "angry" }, { strict: true }).when(/price/, 0.3);
 */
export function scriptedProvider(
  replies: Readonly<Record<string, ScriptedReply>> = {},
  options: ScriptOptions = {},
): ScriptedProvider {
  const { strict, otherwise, delayMs = 0, settings, ...common } = parseOptions(scriptOptions, options);
  const mistakes = new Mistakes(strict);
  const rules: Rule[] = [];
  const calls: ScriptedCall[] = [];
  const asked: string[] = [];

  async function answer(request: ProviderRequest): Promise<ProviderResult[]> {
    calls.push({ state: request.state, questions: request.questions });
    asked.push(...request.questions.map(({ text }) => text));
    const answering = request.questions.map(async (question, index) => {
      const result = await follow(rules, question, request, mistakes);
      request.settle(index, result);
      return result;
    });
    return Promise.all(answering);
  }

  const provider: ScriptedProvider = {
    ...defineProvider({ id: "scripted", settings: { concurrency: 256, ...settings }, answer }, common),
    calls,
    asked,
    when(matcher, reply, own = {}): ScriptedProvider {
      rules.unshift({
        matcher: parseOptions(matcherSchema, matcher, "matcher"),
        answering: toAnswering(
          parseOptions(replySchema, reply, typeof matcher === "string" ? matcher : "reply"),
        ),
        delayMs: parseOptions(ruleOptions, own).delayMs ?? delayMs,
      });
      return provider;
    },
    verify: () => mistakes.verify(),
  };
  if (otherwise !== undefined) provider.when(() => true, otherwise);
  const byText = parseOptions(z.record(z.string(), z.custom<ScriptedReply>()), replies, "replies");
  for (const [text, reply] of Object.entries(byText)) provider.when(text, reply);
  return provider;
}

async function follow(
  rules: readonly Rule[],
  question: Question,
  { state, signal, isTest }: ProviderRequest,
  mistakes: Mistakes,
): Promise<ProviderResult> {
  try {
    for (const { matcher, answering, delayMs } of rules) {
      const answer = matches(matcher, question, state) ? await answering(question, state) : undefined;
      if (answer === undefined) continue;
      const result = toResult(parseOptions(answerSchema, answer, question.text), question);
      if (delayMs > 0) await wait(delayMs, signal);
      return result;
    }
  } catch (error) {
    if (!(error instanceof ProviderError)) mistakes.broken(error as Error);
    throw error;
  }
  if (isTest) return { probability: 1 };
  mistakes.unexpected(`The script has no answer to "${question.text}"`);
  return UNSCRIPTED;
}

function wait(ms: number, signal: AbortSignal): Promise<void> {
  const scope = new Scope(signal);
  return scope.sleep(ms).finally(() => scope.release());
}
