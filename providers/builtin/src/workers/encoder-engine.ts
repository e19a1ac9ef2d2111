import { answerParent } from "../calls/answer-parent";
import { callsOf } from "../encoder/engine/calls";
import { EncoderEngine } from "../encoder/engine/encoder-engine";
import { loadRuntime } from "../encoder/node/load-runtime";
import type { NodeCalls } from "../encoder/node/node-provider";
import { openFile } from "../weights/open-file";

let engine: EncoderEngine;

answerParent<NodeCalls>({
  ...callsOf(() => engine),
  async load({ path, runtime: wanted, threads, chatMemoryMb }, job) {
    const { name, runtime } = await loadRuntime(wanted, threads);
    engine = await EncoderEngine.load(runtime, openFile(path), { threads, chatMemoryMb }, job);
    return name;
  },
});
