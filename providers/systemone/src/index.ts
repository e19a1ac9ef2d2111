/**
 * A decision model on your own server.
 *
 * @module @yeanay/systemone
 */
import { type DecisionProvider, defineSystemOne, type OwnServerOptions } from "yeanay/provider";

export interface SystemOneOptions extends OwnServerOptions {
  /** The model's name on the server, which Ollama needs. Default: none, so the loaded model answers. */
  model?: string;
}

/** Asks a server that speaks System One, such as Open-Jev, Strands decider, Ollama, llama.cpp or vLLM. */
export function systemOne(options: SystemOneOptions): DecisionProvider {
  return defineSystemOne({ id: "systemone" }, options);
}
