import { ProviderError } from "yeanay/provider";
import { Caller, type OpenChannel } from "../../calls/caller";
import { asProviderError } from "../../calls/kept-running";
import { DAMAGED, type Job, untimedJob } from "../../calls/messages";
import { type ConvertedModel, howToInstall, installedName } from "../../catalogue/converted-models";
import type { Transfer } from "../../install/download";
import { DELETED, installingWhenMissing } from "../../install/model-loader";
import type { EncoderLoader } from "../encoder-provider";
import type { EncoderCalls } from "../engine/calls";
import type { EngineOptions } from "../engine/encoder-engine";
import type { WebInstall } from "./install-in-storage";
import { isStored, setStored } from "./storage";

export interface WebCalls extends EncoderCalls {
  install(install: WebInstall, job: Job): Promise<void>;
  load(options: EngineOptions & { file: string }, job: Job): Promise<void>;
}

export interface WebLoading extends EngineOptions {
  readonly download: boolean;
  readonly hub: string;
  readonly adapterUrl: string;
  startWorker(): Worker;
}

/** Keeps a model in the browser's storage, and runs it in a worker. */
export function webLoader(model: ConvertedModel, options: WebLoading): EncoderLoader {
  const { download, hub, threads, chatMemoryMb } = options;
  const { name } = model;
  const file = installedName(model);
  const newWorker = (): Caller<WebCalls> => new Caller(workerChannel(options.startWorker));
  const adapter = { url: options.adapterUrl, sha256: model.adapter?.sha256 ?? "" };

  async function install({ signal, onProgress }: Omit<Transfer, "fetch">): Promise<void> {
    const worker = newWorker();
    const job = { ...untimedJob(signal), progress: onProgress };
    await asProviderError(worker.callOrEnd("install", { name, file, hub, adapter }, job));
    await worker.dispose();
  }

  return {
    ...installingWhenMissing({
      name,
      missing: howToInstall(model),
      isPresent: () =>
        isStored(file).catch(() => {
          throw new ProviderError(
            "not_installed",
            "This page has no storage for the model. Serve it over HTTPS or from localhost, outside private browsing.",
          );
        }),
      install: download ? install : undefined,
    }),
    name,
    fingerprint: file,
    catalogued: model,
    runtime: () => "wasm",
    async load(signal) {
      const worker = newWorker();
      await worker
        .callOrEnd("load", { file, threads, chatMemoryMb }, untimedJob(signal))
        .catch(async (error: Error) => {
          if (error.message !== DAMAGED) throw error;
          await setStored(file, false);
          throw new ProviderError(
            "not_installed",
            download ? DELETED : `${DAMAGED} With download: true, await client.ready() to fetch it again.`,
          );
        });
      return worker;
    },
  };
}

function workerChannel(startWorker: () => Worker): OpenChannel {
  return ({ onMessage, onEnd }) => {
    const worker = startWorker();
    worker.onmessage = ({ data }) => onMessage(data);
    worker.onerror = ({ message }) =>
      onEnd(message ?? "its worker's script could not be loaded; check the bundler's set-up");
    return {
      send: (message) => worker.postMessage(message),
      holdHost: () => {},
      kill() {
        worker.terminate();
        onEnd("it was stopped");
      },
    };
  };
}
