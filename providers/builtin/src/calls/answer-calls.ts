import { EngineError, type FromEngine, type Job, type Methods, type ToEngine } from "./messages";

/** The engine's end of a `Caller`. Give what it returns each message that arrives. */
export function answerCalls<M extends Methods<M>>(
  methods: M,
  send: (message: FromEngine) => void,
): (message: ToEngine) => Promise<void> {
  const jobs = new Map<number, AbortController>();
  return async (message) => {
    const { id } = message;
    if (message.type === "cancel") return jobs.get(id)?.abort();
    const controller = new AbortController();
    jobs.set(id, controller);
    const job: Job = {
      signal: controller.signal,
      extendTimeLimit: (ms) => send({ id, type: "extendTimeLimit", ms }),
      progress: (progress) => send({ id, type: "progress", progress }),
    };
    try {
      send({
        id,
        type: "done",
        value: await methods[message.method as keyof M](message.input as never, job),
      });
    } catch (error) {
      const { reason, message: text } = EngineError.from(error);
      send({ id, type: "failed", reason, message: text });
    } finally {
      jobs.delete(id);
    }
  };
}
