import * as z from "zod/mini";
import type { ClientEvents } from "../client/events";
import { type CallOptions, callShape, type Subject, withDefaults } from "../client/options";
import type { DecisionClient } from "../decision-client";
import { sum } from "../policy/odds";
import { ProviderError } from "../policy/provider-error";
import type { Answer } from "../questions/answer";
import { parseOptions, textSchema } from "../validation/parse";
import { MAX_DEPTH } from "../window/message";
import { clientSchema } from "./client-schema";
import { type ForeignAnswer, type ForeignQuestion, type Translation, translate } from "./translate";

export interface DecisionModelOptions extends Omit<CallOptions, "signal"> {
  /** The model's name in the framework's results and telemetry. Default: "default". */
  modelId?: string;
}

export interface ForeignResult {
  readonly answers: Record<string, ForeignAnswer>;
  /** Our own answers, for those questions that were asked. */
  readonly own: Record<string, Answer>;
  /** The model that answered. */
  readonly model: string;
  readonly usage: { inputTokens: number | undefined; outputTokens: number | undefined };
}

/** Answers another protocol's questions. Those have no missing answers, so a call that lacks one rejects. */
export interface ForeignDecider {
  readonly modelId: string;
  decide(
    subject: Subject,
    questions: Readonly<Record<string, ForeignQuestion>>,
    signal?: AbortSignal,
  ): Promise<ForeignResult>;
}

const { signal: _, ...shape } = callShape;
const optionsSchema = z.strictObject({ ...shape, modelId: z.optional(textSchema) });

export function foreignDecider(client: DecisionClient, options: DecisionModelOptions): ForeignDecider {
  parseOptions(clientSchema, client, "client");
  const { modelId = "default", ...given } = parseOptions(optionsSchema, options);
  // The caller chose the state, so all of it is read.
  const call = withDefaults({ depth: MAX_DEPTH, include: ["system", "tool"] }, given);
  return {
    modelId,
    async decide(subject, questions, signal) {
      const translations = Object.entries(questions).map(([id, each]) => [id, translate(each, id)] as const);
      const ours = translations.flatMap(([id, { question }]) => (question ? [[id, question] as const] : []));
      const requests: ClientEvents["request"][] = [];
      const onRequest = (request: ClientEvents["request"]): unknown =>
        requests.push(request) && call.onRequest?.(request);
      const own = await client.decide(Object.fromEntries(ours), { ...call, ...subject, signal, onRequest });
      signal?.throwIfAborted();
      const total = (key: "inputTokens" | "outputTokens"): number | undefined =>
        requests.some(({ usage }) => usage[key] !== undefined)
          ? sum(requests.map(({ usage }) => usage[key] ?? 0))
          : undefined;
      const answered = Object.values(own).find(({ status }) => status === "answered");
      return {
        answers: Object.fromEntries(
          translations.map(([id, each]) => [id, toForeign(each, own[id] as Answer)]),
        ),
        own,
        model: answered?.model ?? (answered?.provider || modelId),
        usage: { inputTokens: total("inputTokens"), outputTokens: total("outputTokens") },
      };
    },
  };
}

function toForeign(translation: Translation, answer: Answer): ForeignAnswer {
  if (!translation.question) return translation.settled;
  if (answer.status === "answered") return translation.back(answer);
  if (answer.reason === "no_verdict") return { type: "refusal" };
  throw new ProviderError(answer.reason, answer.message);
}
