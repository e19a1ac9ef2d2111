/**
 * Adapters for the Vercel AI SDK. They match its interfaces by shape, and import nothing from it.
 *
 * @module yeanay/ai-sdk
 */
export type { DecisionModelOptions } from "../../foreign/decide-foreign";
export { decisionModel } from "./decision-model";
export { type DecisionMiddleware, type DecisionMiddlewareOptions, decisionMiddleware } from "./middleware";
export type { DecisionModel } from "./specification";
