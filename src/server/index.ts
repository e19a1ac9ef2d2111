/**
 * Any client as a server that speaks System One and OpenAI's decisions.
 *
 * @module yeanay/server
 */
export { createHandler, type Handler, type HandlerOptions } from "./create-handler";
