import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { ProviderDefinition } from "yeanay/provider";
import { Caller } from "../../calls/caller";
import { childProcess } from "../../calls/child-process";
import { type Job, untimedJob } from "../../calls/messages";
import type { ModelSource } from "../../catalogue/model-source";
import { fileLoader } from "../../install/file-loader";
import type { OwnOptions } from "../../options";
import { type Encoder, encoderProvider } from "../encoder-provider";
import type { EncoderCalls } from "../engine/calls";
import type { EngineOptions } from "../engine/encoder-engine";
import { MAX_DEFAULT_THREADS } from "../options";
import type { RuntimeName } from "./load-runtime";

export interface NodeCalls extends EncoderCalls {
  load(
    options: EngineOptions & { path: string; runtime: RuntimeName | undefined },
    job: Job,
  ): Promise<RuntimeName>;
}

/** Runs yeanay-multi in a child process. */
export function nodeEncoderProvider(
  source: ModelSource,
  options: OwnOptions,
): Omit<ProviderDefinition, "id"> {
  const { chatMemoryMb, threads = Math.min(availableParallelism(), MAX_DEFAULT_THREADS) } = options;
  let runtime = options.runtime ?? likelyRuntime();

  async function start(path: string, signal: AbortSignal): Promise<Encoder> {
    const child = new Caller<NodeCalls>(childProcess("encoder-engine"));
    runtime = await child.callOrEnd(
      "load",
      { path, runtime: options.runtime, threads, chatMemoryMb },
      untimedJob(signal),
    );
    return child;
  }

  const loader = fileLoader(source, { ...options, start });
  return encoderProvider({ ...loader, runtime: () => runtime }, options.contextSize);
}

/** What a load will choose, found without loading anything. */
function likelyRuntime(): RuntimeName {
  try {
    const manifest = createRequire(import.meta.url).resolve("onnxruntime-node/package.json");
    return existsSync(join(manifest, "../bin/napi-v6", process.platform, process.arch)) ? "native" : "wasm";
  } catch {
    return "wasm";
  }
}
