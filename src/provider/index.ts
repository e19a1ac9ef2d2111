/**
 * The provider contract, and what providers share.
 *
 * @module yeanay/provider
 */
export { logOdds, sigmoid } from "../policy/odds";
export { ProviderError, type ProviderErrorOptions } from "../policy/provider-error";
export type { Reading } from "../policy/verdict";
export { parseOptions } from "../questions/parse";
export { estimateTokens } from "../window/estimate";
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
export { type Connection, connect, type Service } from "./http/connect";
export { findOllamaModel } from "./http/ollama";
export type { ApiKey, OwnServerOptions, RemoteOptions } from "./http/options";
export type { Errand, RemoteServer } from "./http/remote-server";
export { field, type HttpReply } from "./http/reply";
export { Warmer } from "./http/warmer";
export {
  ChatReader,
  type Complete,
  type Completion,
  readByOption,
  type ThinkingOptions,
} from "./readout/chat-reader";
export { type ChatMessage, chatPromptStart } from "./readout/prompts";
export { type Candidate, type ChatReply, endsInReasoning, type Position } from "./readout/reply";
export { factLines, oneLine, transcript } from "./readout/transcript";
export { SAMPLE } from "./sample";
export { defineSystemOne, type SystemOneService } from "./system-one/define-system-one";
export type { RequestLimits } from "./system-one/split";
export { SystemOne, type SystemOneSetup } from "./system-one/system-one";
