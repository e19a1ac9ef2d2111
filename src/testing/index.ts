/**
 * Helpers for testing hosts and providers.
 *
 * @module yeanay/testing
 */
export { type ContractCheck, type ContractOptions, providerContract } from "./contract";
export type { StrictOption } from "./mistakes";
export { type RecordingProvider, recordProvider } from "./record-provider";
export type { Recording } from "./recording";
export { type ReplayOptions, type ReplayProvider, replayProvider } from "./replay-provider";
export type { QuestionMatcher, ScriptedAnswer, ScriptedReply } from "./script";
export {
  type ScriptedCall,
  type ScriptedProvider,
  type ScriptOptions,
  scriptedProvider,
} from "./scripted-provider";
