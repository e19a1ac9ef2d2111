/**
 * Questions alone, without turns and templates, for a page that should download less. Types are in `yeanay`.
 *
 * @module yeanay/ask
 */
export { AskingClient } from "./client/asking-client";
export { chain } from "./client/chain";
export type { AskingClientOptions } from "./client/options";
export { choice, multiChoice, score, yesNo } from "./questions/builders";
export { NONE_OF_THESE } from "./questions/question";
export { YeanayError } from "./validation/errors";
