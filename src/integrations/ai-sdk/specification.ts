// What we use of `@ai-sdk/provider` 4, spelt out so that our declarations compile in a host without it.
import type { ForeignAnswer, ForeignQuestion } from "../../foreign/translate";

export type SdkStatePart =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "json"; readonly value: unknown }
  | { readonly type: "file" };

export interface SdkCall {
  /** A list of {@link SdkStatePart}, or what the caller passed in its place. */
  readonly state: unknown;
  readonly questions: Readonly<Record<string, ForeignQuestion>>;
  readonly abortSignal?: AbortSignal;
  readonly headers?: unknown;
  readonly reasoning?: unknown;
  readonly maxOutputTokens?: unknown;
}

export interface SdkResult {
  answers: Record<string, ForeignAnswer>;
  warnings: ({ type: "unsupported"; feature: string } | { type: "other"; message: string })[];
  usage?: { inputTokens: number | undefined; outputTokens: number | undefined };
  response?: { modelId: string };
  /** By question: who answered, what the numbers are, and for a boolean the threshold that suits the model. */
  providerMetadata: { yeanay: Record<string, { provider: string; basis: string; threshold?: number }> };
}

/** Fits the AI SDK's `Experimental_DecisionModelV4`. */
export interface DecisionModel {
  readonly specificationVersion: "v4";
  readonly provider: string;
  readonly modelId: string;
  readonly supportedQuestionTypes: readonly ("boolean" | "choice" | "score")[];
  doDecide(call: SdkCall): Promise<SdkResult>;
}
