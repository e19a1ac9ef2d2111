/** A request in System One's own shape. Its questions are named `q0`, `q1` and so on. */
export interface SystemOneBody {
  readonly model: string | undefined;
  readonly state: unknown;
  readonly questions: Readonly<Record<string, SystemOneQuestion>>;
}

export type SystemOneQuestion = { readonly instructions: unknown } & (
  | { readonly type: "noul"; readonly criteria?: { readonly true?: string; readonly false?: string } }
  | { readonly type: "choice"; readonly criteria: Readonly<Record<string, string | null>> }
  | { readonly type: "score"; readonly criteria: readonly string[] }
);

/** How a service that asks the same things in other words differs from System One. */
export interface SystemOneDialect {
  toRequest?(body: SystemOneBody): unknown;
  /** A successful reply in System One's shape. It may throw a `ProviderError`. */
  fromReply?(reply: unknown): unknown;
}
