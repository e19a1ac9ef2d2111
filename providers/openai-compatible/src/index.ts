/**
 * An ordinary chat model on any server with an OpenAI-style API.
 *
 * @module @yeanay/openai-compatible
 */
export { type OpenaiCompatibleOptions, openaiCompatible } from "./openai-compatible";
