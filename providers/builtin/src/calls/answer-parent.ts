import { answerCalls } from "./answer-calls";
import type { Methods } from "./messages";

/** Makes this process an engine that `childProcess()` can call. */
export function answerParent<M extends Methods<M>>(methods: M): void {
  process.on(
    "message",
    answerCalls(methods, (message) => process.connected && process.send?.(message)),
  );
  // The channel closes however the parent ends. A plain exit would wait for native work to finish.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
}
