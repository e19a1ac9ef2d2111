/**
 * The provider contract.
 *
 * A provider of your own needs `defineProvider` and `ProviderError`, and may use `stateToJson`, `ChatReader`,
 * `readByOption` and `defineSystemOne`.
 *
 * @module yeanay/provider
 */

export type { ApiKey, OwnServerOptions, RemoteOptions } from "../internal/http/options";
export { readByOption } from "../internal/readout/by-option";
export {
  ChatReader,
  type Complete,
  type Completion,
  type ThinkingOptions,
} from "../internal/readout/chat-reader";
export type { ChatMessage } from "../internal/readout/prompts";
export type { Candidate, ChatReply, Position } from "../internal/readout/reply";
export { defineSystemOne, type SystemOneService } from "../internal/system-one/define-system-one";
export { ProviderError, type ProviderErrorOptions } from "../policy/provider-error";
export type { Reading } from "../policy/to-answer";
export { fullStatement } from "../questions/wording";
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
