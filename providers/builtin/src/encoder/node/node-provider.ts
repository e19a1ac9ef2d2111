import { existsSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type ProviderDefinition, ProviderError } from "yeanay/provider";
import { Caller } from "../../calls/caller";
import { childProcess } from "../../calls/child-process";
import { type Job, untimedJob } from "../../calls/messages";
import type { ModelSource } from "../../catalogue/model-source";
import { fileLoader } from "../../install/file-loader";
import type { OwnOptions } from "../../options";
import { type Encoder, encoderProvider } from "../encoder-provider";
import type { EncoderCalls } from "../engine/calls";
import type { EngineOptions } from "../engine/encoder-engine";
import { DAMAGED } from "../model-file";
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
  const { download, chatMemoryMb, threads = Math.min(availableParallelism(), MAX_DEFAULT_THREADS) } = options;
  let runtime = options.runtime ?? likelyRuntime();
  /** When the file was last changed, if it was found damaged. Checking it anew would cost each question a load. */
  let damagedAt: number | undefined;

  async function inspect(path: string): Promise<void> {
    if (download || damagedAt === undefined || damagedAt !== (await stat(path)).mtimeMs) return;
    throw new ProviderError("not_installed", `${DAMAGED} Delete ${path}, and install the model again.`);
  }

  async function start(path: string, signal: AbortSignal): Promise<Encoder> {
    const child = new Caller<NodeCalls>(childProcess("encoder-engine"));
    try {
      runtime = await child.callOrEnd(
        "load",
        { path, runtime: options.runtime, threads, chatMemoryMb },
        untimedJob(signal),
      );
      return child;
    } catch (error) {
      if ((error as Error).message !== DAMAGED) throw error;
      damagedAt = (await stat(path)).mtimeMs;
      if (!download) await inspect(path);
      await rm(path, { force: true });
      throw new ProviderError(
        "not_installed",
        `${DAMAGED} It was deleted; await client.ready() to fetch it again.`,
      );
    }
  }

  const loader = fileLoader(source, { ...options, inspect, start });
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
