import { logOdds } from "../../policy/odds";
import { ProviderError } from "../../policy/provider-error";
import type { Reading } from "../../policy/to-answer";
import type { ProviderRequest, Usage } from "../../provider/contract";
import { SAMPLE } from "../../provider/sample";
import type { ChoiceQuestion, Question } from "../../questions/question";
import { estimateTokens } from "../../window/estimate";
import type { Json, State } from "../../window/state";
import { rootPath } from "../http/address";
import { connect, type Service } from "../http/connect";
import type { RemoteServer, RequestContext } from "../http/remote-server";
import { field } from "../http/reply";
import { optionStatements, readingOfOptions } from "../readout/by-option";
import { SilentCutGuard } from "./silent-cut";
import { isWide, PORTABLE_LIMITS, type RequestLimits, splitToFit } from "./split";
import { readAnswer, wireQuestion, wireState } from "./wire";

export const SYSTEM_ONE_SERVICE: Service = {
  endpointPath: (path) => (path.endsWith("/systemone") ? path : `${rootPath(path)}/v1/systemone`),
  endpointAdvice:
    "If it runs an ordinary chat model, use openaiCompatible() instead. Otherwise check baseUrl, and that its version and model support System One.",
};

export interface SystemOneSetup {
  /** The server, or a function that gives its address for each request, as for a process that picks its port. */
  readonly server: RemoteServer | (() => string);
  readonly model?: string;
  /** Default: what every self-hosted server takes. */
  readonly limits?: RequestLimits;
  /** What a statement is sent as. Default: the bare statement. */
  readonly instructions?: (statement: string) => Json;
}

type Asking = RequestContext & Pick<ProviderRequest, "state"> & Partial<Pick<ProviderRequest, "addUsage">>;

/** Speaks System One: a provider's `answer` and `split`, and a warm-up. */
export class SystemOne {
  readonly #setup: SystemOneSetup;
  readonly #limits: RequestLimits;
  readonly #cutGuard = new SilentCutGuard();
  #refusedOptions = Number.POSITIVE_INFINITY;

  constructor(setup: SystemOneSetup) {
    this.#setup = setup;
    this.#limits = setup.limits ?? PORTABLE_LIMITS;
  }

  split(questions: readonly Question[], state: State): Question[][] {
    return splitToFit(questions, state, this.#limits);
  }

  async answer(request: ProviderRequest): Promise<(Reading | undefined)[]> {
    const [first, second] = request.questions;
    if (first?.kind === "choice" && !second && isWide(first, this.#limits))
      return this.#askWide(first, request);
    await this.#askInParts(0, request.questions.length, request);
    return [];
  }

  /** Asks the fixed sample, which makes a cold server load its model. */
  async warmUp(signal: AbortSignal): Promise<void> {
    await this.#ask([SAMPLE.question], { state: SAMPLE.state, signal });
  }

  async #ask(questions: readonly Question[], asking: Asking): Promise<(Reading | undefined)[]> {
    const { server: given, model, instructions } = this.#setup;
    const server =
      typeof given === "function" ? connect(SYSTEM_ONE_SERVICE, { baseUrl: given() }).server : given;
    const entries = questions.map((question, index) => [`q${index}`, wireQuestion(question, instructions)]);
    const reply = await server.post(
      { model, state: wireState(asking.state), questions: Object.fromEntries(entries) },
      asking,
    );
    if (reply.status >= 300) throw server.refusal(reply, asking.stateTokens);
    const answers = field(reply.body, "answers");
    if (typeof answers !== "object" || !answers)
      throw server.unreadable(Boolean(field(reply.body, "choices")));
    asking.addUsage?.(usageOf(field(reply.body, "usage")));
    const cut = await this.#cutGuard.suspect(server, reply.body, asking);
    if (cut && questions.length === 1) throw cut;
    // Asked alone, the longest question throws if there was a cut.
    if (cut) await this.#ask([longest(questions)], asking);
    return questions.map((question, index) => readAnswer(question, field(answers, `q${index}`)));
  }

  /** Some servers put all questions in one prompt. Where they outweigh the window, they are what must shrink. */
  async #askInParts(start: number, end: number, request: ProviderRequest): Promise<void> {
    const questions = request.questions.slice(start, end);
    try {
      const readings = await this.#ask(questions, request);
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
  async #askWide(question: ChoiceQuestion, request: ProviderRequest): Promise<(Reading | undefined)[]> {
    if (question.options.length < this.#refusedOptions) {
      try {
        return await this.#ask([question], request);
      } catch (error) {
        if (!isTooLarge(error) || error.tokenBudget) throw error;
        this.#refusedOptions = question.options.length;
      }
    }
    const statements = optionStatements(question).map((text) => ({ kind: "yesNo", text }) as const);
    const probabilities: number[] = [];
    for (const batch of this.split(statements, request.state)) {
      for (const reading of await this.#ask(batch, request))
        probabilities.push(reading?.probability ?? Number.NaN);
    }
    return [readingOfOptions(question, probabilities.map(logOdds))];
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
    inputTokens: amount("input_tokens"),
    outputTokens: amount("output_tokens"),
    costUsd: amount("cost"),
  };
}
