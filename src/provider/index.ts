/**
 * The provider contract.
 *
 * A provider of your own needs `defineProvider` and `ProviderError`, and may use `stateToJson`, `ChatReader`,
 * `readByOption` and `defineSystemOne`.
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
export { readByOption } from "./readout/by-option";
export { ChatReader, type Complete, type Completion, type ThinkingOptions } from "./readout/chat-reader";
export type { ChatMessage } from "./readout/prompts";
export type { Candidate, ChatReply, Position } from "./readout/reply";
export { defineSystemOne, type SystemOneService } from "./system-one/define-system-one";
