import { answerParent } from "../calls/answer-parent";
import type { Engine, GgufCalls } from "../gguf/engine/engine";
import { loadEngine } from "../gguf/engine/load";

let engine: Engine;

answerParent<GgufCalls>({
  async load(options) {
    engine = await loadEngine(options);
    return engine.info;
  },
  count: (text) => engine.count(text),
  next: (input, job) => engine.next(input, job),
  preRead: (input, job) => engine.preRead(input, job),
});
