import { logOdds } from "../../policy/odds";
import { ProviderError } from "../../policy/provider-error";
import type { Reading } from "../../policy/to-answer";
import type { ProviderRequest, ProviderResult, Usage } from "../../provider/contract";
import { SAMPLE } from "../../provider/sample";
import { type ChoiceQuestion, outcomesOf, type Question, type ScoreQuestion } from "../../questions/question";
import { isFailure } from "../../questions/reason";
import { estimateTokens } from "../../window/estimate";
import type { Json, State } from "../../window/state";
import { rootPath } from "../http/address";
import { connect, type Service } from "../http/connect";
import type { RemoteServer, RequestContext } from "../http/remote-server";
import { field } from "../http/reply";
import { optionStatements, readingOfOptions } from "../readout/by-option";
import type { SystemOneDialect } from "./dialect";
import { SilentCutGuard } from "./silent-cut";
import { PORTABLE_LIMITS, type RequestLimits, splitToFit } from "./split";
import { readAnswer, wireQuestion, wireState } from "./wire";

export const SYSTEM_ONE_SERVICE: Service = {
  endpointPath(path, model, hostname) {
    if (/\/(?:systemone|decisions)$|\/ai\/run\/@/.test(path)) return path;
    if (hostname === "api.cloudflare.com")
      return `${path.replace(/\/ai(?:\/run)?$/, "")}/ai/run/@cf/cloudflare/${model?.split("/").at(-1) ?? "clef"}`;
    return `${rootPath(path) || (hostname === "nano-gpt.com" ? "/api" : "")}/v1/systemone`;
  },
  // Workers AI wants the last part of its path again in the body.
  modelAt: (path) => /\/ai\/run\/@.*\/([^/]+)$/.exec(path)?.[1],
  endpointAdvice:
    "If it runs an ordinary chat model, use openaiCompatible() instead. Otherwise check baseUrl, and that its version and model support System One.",
};

export interface SystemOneSetup {
  /** The server, or a function that gives its address for each request, as for a process that picks its port. */
  readonly server: RemoteServer | (() => string);
  readonly model?: string;
  /** Default: what every self-hosted server takes. */
  readonly limits?: RequestLimits;
  readonly dialect?: SystemOneDialect;
  /** What a statement is sent as. Default: the bare statement. */
  readonly instructions?: (statement: string) => Json;
}

const SURE_OPTIONS = 10;

type Asking = RequestContext &
  Pick<ProviderRequest, "state"> &
  Partial<Pick<ProviderRequest, "addUsage" | "reportModel">>;

/** Speaks System One: a provider's `answer` and `split`, and a warm-up. */
export class SystemOne {
  readonly #setup: SystemOneSetup;
  readonly #limits: RequestLimits;
  readonly #cutGuard = new SilentCutGuard();
  #mostOptions: number;
  /** The name in the server's last reply. */
  answeredBy: string | undefined;

  constructor(setup: SystemOneSetup) {
    this.#setup = setup;
    this.#limits = setup.limits ?? PORTABLE_LIMITS;
    this.#mostOptions = this.#limits.mostOptions ?? Number.POSITIVE_INFINITY;
  }

  split(questions: readonly Question[], state: State): Question[][] {
    const options = Math.min(this.#limits.options ?? Number.POSITIVE_INFINITY, this.#mostOptions);
    return splitToFit(questions, state, { ...this.#limits, options });
  }

  async answer(request: ProviderRequest): Promise<ProviderResult[]> {
    await this.#askInParts(0, request.questions.length, request);
    return [];
  }

  /** Asks the fixed sample, which makes a cold server load its model. */
  async warmUp(signal: AbortSignal): Promise<void> {
    await this.#ask([SAMPLE.question], { state: SAMPLE.state, signal });
  }

  async #ask(questions: readonly Question[], asking: Asking): Promise<(ProviderResult | undefined)[]> {
    const { server: given, model, instructions, dialect } = this.#setup;
    const server =
      typeof given === "function" ? connect(SYSTEM_ONE_SERVICE, { baseUrl: given() }).server : given;
    const entries = questions.map((question, index) => [
      `q${index}`,
      wireQuestion(question, instructions, this.#limits.criteria),
    ]);
    const request = {
      model,
      state: wireState(asking.state, this.#limits.textState),
      questions: Object.fromEntries(entries),
    };
    const reply = await server.post(dialect?.toRequest?.(request) ?? request, asking);
    if (reply.status >= 300) throw server.refusal(reply, asking.stateTokens);
    // Workers AI wraps its replies.
    const body = dialect?.fromReply?.(reply.body) ?? field(reply.body, "result") ?? reply.body;
    const answers = field(body, "answers");
    if (typeof answers !== "object" || !answers)
      throw server.unreadable(Boolean(field(reply.body, "choices")));
    asking.addUsage?.(usageOf(field(body, "usage")));
    const name = field(body, "model");
    this.answeredBy = typeof name === "string" && name ? name : undefined;
    if (this.answeredBy) asking.reportModel?.(this.answeredBy);
    const cut = await this.#cutGuard.suspect(server, reply.body, asking);
    if (cut && questions.length === 1) throw cut;
    // Asked alone, the longest question throws if there was a cut.
    if (cut) await this.#ask([longest(questions)], asking);
    return questions.map((question, index) =>
      readAnswer(question, field(answers, `q${index}`), field(field(reply.body, "diagnostics"), `q${index}`)),
    );
  }

  /** Some servers put all questions in one prompt. Where they outweigh the window, they are what must shrink. */
  async #askInParts(start: number, end: number, request: ProviderRequest): Promise<void> {
    const questions = request.questions.slice(start, end);
    try {
      const [first] = questions;
      const isLoneChoice = questions.length === 1 && first && first.kind !== "yesNo";
      const readings = await (isLoneChoice
        ? this.#askOutcomes(first, request)
        : this.#ask(questions, request));
      for (const [index, reading] of readings.entries()) if (reading) request.settle(start + index, reading);
    } catch (error) {
      if (!isTooLarge(error) || questions.length === 1) throw error;
      if (error.tokenBudget && estimateTokens(JSON.stringify(questions)) < request.stateTokens) throw error;
      const middle = (start + end) >> 1;
      await this.#askInParts(start, middle, request);
      await this.#askInParts(middle, end, request);
    }
  }

  /** A server that refuses this many options is asked about each as a statement, from then on. */
  async #askOutcomes(
    question: ChoiceQuestion | ScoreQuestion,
    request: ProviderRequest,
  ): Promise<(ProviderResult | undefined)[]> {
    const { length } = outcomesOf(question);
    if (length <= this.#mostOptions) {
      try {
        return await this.#ask([question], request);
      } catch (error) {
        if (!isTooLarge(error) || error.tokenBudget) throw error;
        // Every server takes this many, so the refusal was of something in this very question.
        if (length > SURE_OPTIONS && question.kind === "choice")
          this.#mostOptions = Math.min(this.#mostOptions, length - 1);
      }
    }
    const statements = optionStatements(question).map((text) => ({ kind: "yesNo", text }) as const);
    const results: (ProviderResult | undefined)[] = [];
    for (const batch of this.split(statements, request.state))
      results.push(...(await this.#ask(batch, request)));
    const odds = results.map((result) => logOdds((result as Reading | undefined)?.probability ?? Number.NaN));
    return [results.find((result) => result && isFailure(result)) ?? readingOfOptions(question, odds)];
  }
}

function longest(questions: readonly Question[]): Question {
  return questions.reduce((a, b) => (JSON.stringify(b).length > JSON.stringify(a).length ? b : a));
}

function isTooLarge(error: unknown): error is ProviderError {
  return error instanceof ProviderError && error.reason === "too_large";
}

function usageOf(usage: unknown): Usage {
  const amount = (key: string): number | undefined => {
    const value = field(usage, key);
    return typeof value === "number" && value >= 0 ? value : undefined;
  };
  return {
    inputTokens: amount("input_tokens") ?? amount("total_input_tokens"),
    outputTokens: amount("output_tokens"),
    costUsd: amount("cost"),
  };
}
