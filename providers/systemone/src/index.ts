/**
 * A decision model on your own server.
 *
 * @module @yeanay/systemone
 */
import { type DecisionProvider, defineSystemOne, type OwnServerOptions } from "yeanay/provider";

export interface SystemOneOptions extends OwnServerOptions {
  /** Ollama needs one. Default: none is sent, which gives the model that the server has loaded. */
  model?: string;
}

/** Asks a server that speaks System One, such as Open-Jev, Strands decider, Ollama, llama.cpp or vLLM. */
export function systemOne(options: SystemOneOptions): DecisionProvider {
  return defineSystemOne({ id: "systemone" }, options);
}
