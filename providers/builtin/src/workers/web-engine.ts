import * as runtime from "onnxruntime-web/wasm";
import { answerCalls } from "../calls/answer-calls";
import { callsOf } from "../encoder/engine/calls";
import { EncoderEngine } from "../encoder/engine/encoder-engine";
import { installInStorage } from "../encoder/web/install-in-storage";
import { openToRead } from "../encoder/web/storage";
import type { WebCalls } from "../encoder/web/web-loader";

let engine: EncoderEngine;

const receive = answerCalls<WebCalls>(
  {
    ...callsOf(() => engine),
    install: installInStorage,
    async load({ file, ...options }, job) {
      // Threads share memory, which only an isolated page may do.
      const threads = crossOriginIsolated ? options.threads : 1;
      runtime.env.wasm.numThreads = threads;
      engine = await EncoderEngine.load(runtime, await openToRead(file), { ...options, threads }, job);
    },
  },
  (message) => postMessage(message),
);

// Once bundled, this script also starts the runtime's own threads, whose messages are not ours.
if (!self.name.startsWith("em-pthread")) addEventListener("message", ({ data }) => receive(data));
