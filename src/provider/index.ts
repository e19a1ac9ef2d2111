/**
 * The provider contract, and what providers share.
 *
 * @module yeanay/provider
 */
export { logOdds, sigmoid } from "../policy/odds";
export { ProviderError, type ProviderErrorOptions } from "../policy/provider-error";
export type { Reading } from "../policy/verdict";
export { parseOptions } from "../questions/parse";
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
