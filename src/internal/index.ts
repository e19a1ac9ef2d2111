/**
 * What the `@yeanay` provider packages share. It may change in any release, so they need the core of their own version.
 *
 * @module yeanay/internal
 */
export { logOdds, sigmoid } from "../policy/odds";
export { type Connection, connect, type Service } from "../provider/http/connect";
export { findOllamaModel } from "../provider/http/ollama";
export type { Errand, RemoteServer } from "../provider/http/remote-server";
export { field, type HttpReply } from "../provider/http/reply";
export { Warmer } from "../provider/http/warmer";
export { optionStatements, readingOfOptions } from "../provider/readout/by-option";
export { chatPromptStart } from "../provider/readout/prompts";
export { endsInReasoning } from "../provider/readout/reply";
export { factLines, oneLine, transcript } from "../provider/readout/transcript";
export { SAMPLE } from "../provider/sample";
export { SystemOne } from "../provider/system-one/system-one";
export { parseOptions } from "../questions/parse";
export { estimateTokens } from "../window/estimate";
