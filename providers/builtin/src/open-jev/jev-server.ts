import { unwatchFile, watchFile } from "node:fs";
import { join } from "node:path";
import { ProviderError } from "yeanay/provider";
import * as z from "zod/mini";
import { CHECKPOINT_FOLDER } from "./repository";
import { type Receipt, type Store, snapshotFolder } from "./store";
import { type Command, TetheredProcess } from "./tethered-process";

const READY_LIMIT_MS = 180_000;
const REMOVAL_POLL_MS = 500;
const FLAGS = "--max-length 4096 --batch-size 8 --no-prefix-cache --host 127.0.0.1 --port 0".split(" ");

const readySchema = z.object({ url: z.string().check(z.regex(/^http:\/\/127\.0\.0\.1:\d+\/?$/)) });

/** Open-Jev's server, loaded and listening. */
export interface JevServer {
  readonly url: string;
  readonly process: TetheredProcess;
  readonly receipt: Receipt;
}

function command(store: Store, { model }: Receipt, gpuIndex: number): Command {
  const checkpoint = join(store.hub, snapshotFolder(model.checkpoint), CHECKPOINT_FOLDER);
  return {
    file: store.python,
    args: ["-m", "jev.server", "--checkpoint", checkpoint, "--device", `cuda:${gpuIndex}`, ...FLAGS],
    // Python finds the `jev` package here.
    cwd: store.source,
    env: {
      HF_HOME: store.runtime,
      HF_HUB_CACHE: store.hub,
      HF_HUB_OFFLINE: "1",
      // Makes CUDA number the cards as nvidia-smi does.
      CUDA_DEVICE_ORDER: "PCI_BUS_ID",
    },
  };
}

function urlIn(line: string): string | undefined {
  try {
    return readySchema.parse(JSON.parse(line)).url;
  } catch {
    return undefined;
  }
}

/** Starts the server and waits until it gives its address. If that fails, the process is gone. */
export async function startServer(
  store: Store,
  receipt: Receipt,
  gpuIndex: number,
  signal: AbortSignal,
): Promise<JevServer> {
  signal.throwIfAborted();
  let settle: (outcome: { url: string } | { problem: string }) => void;
  const outcome = new Promise<Parameters<typeof settle>[0]>((resolve) => {
    settle = resolve;
  });
  const child = new TetheredProcess(command(store, receipt, gpuIndex), (line) => {
    const url = urlIn(line);
    if (url) settle({ url });
  });
  // It has been sent no chat yet, so its own words may be shown.
  child.ended.then((end) =>
    settle({ problem: `ended while loading (${end}). ${child.lastWords(1)}`.trim() }),
  );
  const giveUp = (): void => settle({ problem: `was not ready within ${READY_LIMIT_MS / 1000} s.` });
  const timer = setTimeout(giveUp, READY_LIMIT_MS).unref();
  signal.addEventListener("abort", giveUp);
  stopOnRemoval(child, receipt);

  const result = await outcome;
  clearTimeout(timer);
  signal.removeEventListener("abort", giveUp);
  if ("url" in result) return { url: result.url, process: child, receipt };
  await child.stop();
  signal.throwIfAborted();
  throw new ProviderError("server_error", `The server of ${receipt.model.name} ${result.problem}`);
}

/** Frees the GPU and the disk even when it is another process that removes the model. */
function stopOnRemoval(child: TetheredProcess, { path }: Receipt): void {
  const onChange = ({ nlink }: { nlink: number }): void => {
    if (nlink === 0) child.stop();
  };
  watchFile(path, { persistent: false, interval: REMOVAL_POLL_MS }, onChange);
  child.ended.then(() => unwatchFile(path, onChange));
}
