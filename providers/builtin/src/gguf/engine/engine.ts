import type { Job } from "../../calls/messages";

/** A stretch of a prompt. Only in a `control` piece can text stand for a control token. */
export interface Piece {
  readonly text: string;
  readonly control?: boolean;
}

export interface EngineOptions {
  readonly contextSize: number;
  readonly preparedChats: number;
  readonly threads: number | undefined;
  readonly flashAttention: boolean | undefined;
}

export interface LoadOptions extends EngineOptions {
  readonly path: string;
  readonly gpu: boolean;
}

export interface EngineInfo {
  readonly contextSize: number;
  readonly chatTemplate: string | undefined;
  readonly bos: string;
  readonly eos: string;
  /** Set in a GGUF that this package converted. */
  readonly yeanay: { readonly file?: string; readonly prompt?: string; readonly checksum?: string };
}

export interface NextTokenInput {
  readonly prompt: readonly Piece[];
  /** The part of the prompt that other questions about the same window share. */
  readonly shared: readonly Piece[];
  /** Tokens that the model has already generated after the prompt. */
  readonly generated?: readonly number[];
  /** Weighs just these one-token words against each other, however unlikely each is. */
  readonly only?: readonly string[];
}

export interface NextToken {
  /** Likeliest first. */
  readonly candidates: readonly {
    readonly id: number;
    readonly token: string;
    readonly probability: number;
  }[];
  /** Whether the likeliest token ends the reply, or the context is full. */
  readonly ends: "reply" | "context" | undefined;
  readonly promptTokens: number;
  /** The tokens that had to be read for this call. */
  readonly readTokens: number;
}

export interface PreReadInput {
  /** The start of the coming prompt. Its last word may still change. */
  readonly start: readonly Piece[];
  /** The part of `start` that is certain. */
  readonly known: readonly Piece[];
}

/** A loaded model that remembers what it has read, so that a prompt costs only what is new in it. */
export interface Engine {
  readonly info: EngineInfo;
  /** False once it has crashed or been disposed of. */
  readonly alive: boolean;
  count(text: string): Promise<number>;
  next(input: NextTokenInput, job: Job): Promise<NextToken>;
  preRead(input: PreReadInput, job: Job): Promise<void>;
  dispose(): Promise<void>;
}

/** What the engine's process can be asked. */
export interface GgufCalls extends Pick<Engine, "count" | "next" | "preRead"> {
  load(options: LoadOptions): Promise<EngineInfo>;
}
