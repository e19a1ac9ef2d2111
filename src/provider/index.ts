/**
 * The provider contract, and what providers share.
 *
 * A provider of your own needs `defineProvider` and `ProviderError`, and may use `stateToJson`, `ChatReader`,
 * `readByOption` and `defineSystemOne`. The rest is plumbing for the `@yeanay` provider packages.
 *
 * @module yeanay/provider
 */
export { ProviderError, type ProviderErrorOptions } from "../policy/provider-error";
export type { Reading } from "../policy/verdict";
export { type ChatState, type DataState, type State, stateToJson } from "../window/state";
export type {
  DecisionProvider,
  Progress,
  ProviderContext,
  ProviderEvent,
  ProviderMethods,
  ProviderRequest,
  ProviderResult,
  ProviderSettings,
  Usage,
} from "./contract";
export { defineProvider, type ProviderDefinition, type ProviderOptions } from "./define-provider";
export type { ApiKey, OwnServerOptions, RemoteOptions } from "./http/options";
export {
  ChatReader,
  type Complete,
  type Completion,
  readByOption,
  type ThinkingOptions,
} from "./readout/chat-reader";
export type { ChatMessage } from "./readout/prompts";
export type { Candidate, ChatReply, Position } from "./readout/reply";
export { defineSystemOne, type SystemOneService } from "./system-one/define-system-one";

// Plumbing for the `@yeanay` provider packages. An older one may run on a newer core, so none of it can go.

export { logOdds, sigmoid } from "../policy/odds";
export { parseOptions } from "../questions/parse";
export { estimateTokens } from "../window/estimate";
export { type Connection, connect, type Service } from "./http/connect";
export { findOllamaModel } from "./http/ollama";
export type { Errand, RemoteServer } from "./http/remote-server";
export { field, type HttpReply } from "./http/reply";
export { Warmer } from "./http/warmer";
export { chatPromptStart } from "./readout/prompts";
export { endsInReasoning } from "./readout/reply";
export { factLines, oneLine, transcript } from "./readout/transcript";
export { SAMPLE } from "./sample";
export { SystemOne } from "./system-one/system-one";
