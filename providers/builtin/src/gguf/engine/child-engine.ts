import { Caller } from "../../calls/caller";
import { childProcess } from "../../calls/child-process";
import { untimedJob } from "../../calls/messages";
import type { Engine, GgufCalls, LoadOptions } from "./engine";

/** An engine in a process of its own, since a failed assertion in llama.cpp aborts the whole process. */
export async function startChildEngine(options: LoadOptions, signal: AbortSignal): Promise<Engine> {
  const child = new Caller<GgufCalls>(childProcess("gguf-engine"));
  return {
    info: await child.callOrEnd("load", options, untimedJob(signal)),
    get alive() {
      return child.alive;
    },
    count: (text) => child.call("count", text),
    next: (input, job) => child.call("next", input, job),
    preRead: (input, job) => child.call("preRead", input, job),
    dispose: () => child.dispose(),
  };
}
