// Given to the built-in provider's child process, so that it runs on the baselines' node-llama-cpp.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

export function resolve(specifier, context, next) {
  return next(specifier === "node-llama-cpp" ? process.env.PEER_ENGINE : specifier, context);
}

if (isMainThread) register(import.meta.url);
