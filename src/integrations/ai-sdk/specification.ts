// What we use of `@ai-sdk/provider` 4, spelt out so that our declarations compile in a host without it.

export type SdkStatePart =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "json"; readonly value: unknown }
  | { readonly type: "file" };

/** Instructions and descriptions are text, JSON or null. */
export type SdkQuestion = { readonly instructions?: unknown } & (
  | {
      readonly type: "boolean";
      readonly criteria?: { readonly true?: unknown; readonly false?: unknown } | null;
    }
  | { readonly type: "choice"; readonly criteria: Readonly<Record<string, unknown>> }
  | { readonly type: "score"; readonly criteria: readonly unknown[] }
  | { readonly type: "box" }
);

export type SdkAnswer =
  | { type: "boolean"; probability: number }
  | { type: "choice"; choice: string; probabilities?: Record<string, number> }
  | { type: "score"; score: number; probabilities?: Record<string, number> }
  | { type: "refusal" };

export interface SdkCall {
  /** A list of {@link SdkStatePart}, or what the caller passed in its place. */
  readonly state: unknown;
  readonly questions: Readonly<Record<string, SdkQuestion>>;
  readonly abortSignal?: AbortSignal;
  readonly headers?: unknown;
  readonly reasoning?: unknown;
  readonly maxOutputTokens?: unknown;
}

export interface SdkResult {
  answers: Record<string, SdkAnswer>;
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
