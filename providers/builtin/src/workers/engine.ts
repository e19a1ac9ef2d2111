import { type Engine, EngineError, type FromWorker, type Job, type ToWorker } from "../engine/engine";
import { loadEngine } from "../engine/load";

const jobs = new Map<number, AbortController>();
let engine: Engine;

function send(message: FromWorker): void {
  if (process.connected) process.send?.(message);
}

async function perform(message: Exclude<ToWorker, { type: "cancel" }>, job: Job): Promise<unknown> {
  switch (message.type) {
    case "load":
      engine = await loadEngine(message.input);
      return engine.info;
    case "count":
      return engine.count(message.input);
    case "next":
      return engine.next(message.input, job);
    case "preRead":
      return engine.preRead(message.input, job);
  }
}

process.on("message", async (message: ToWorker) => {
  const { id } = message;
  if (message.type === "cancel") return jobs.get(id)?.abort();
  const controller = new AbortController();
  jobs.set(id, controller);
  try {
    const value = await perform(message, {
      signal: controller.signal,
      allow: (ms) => send({ id, type: "allow", ms }),
    });
    send({ id, type: "done", value });
  } catch (error) {
    const { reason, message: text } = EngineError.from(error);
    send({ id, type: "failed", reason, message: text });
  } finally {
    jobs.delete(id);
  }
});

// The channel closes however the parent ends. A plain exit would wait for native work to finish.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
