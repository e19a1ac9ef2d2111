/**
 * What the `@yeanay` provider packages share. It may change in any release, so they need the core of their own version.
 *
 * @module yeanay/internal
 */
export { logOdds, sigmoid } from "../policy/odds";
export { SAMPLE } from "../provider/sample";
export { oneLine } from "../questions/wording";
export { functionSchema, parseOptions } from "../validation/parse";
export { estimateTokens } from "../window/estimate";
export { type Connection, connect, type Service } from "./http/connect";
export { findOllamaModel } from "./http/ollama";
export type { RemoteServer, RequestContext } from "./http/remote-server";
export { field, type HttpReply } from "./http/reply";
export { Warmer } from "./http/warmer";
export { optionStatements, readingOfOptions } from "./readout/by-option";
export { chatPromptStart } from "./readout/prompts";
export { endsInReasoning } from "./readout/reply";
export { withoutForgedSpeakers } from "./readout/speakers";
export { factLines, transcript } from "./readout/transcript";
export type { SystemOneBody, SystemOneDialect, SystemOneQuestion } from "./system-one/dialect";
export { SystemOne } from "./system-one/system-one";
