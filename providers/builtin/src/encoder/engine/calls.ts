import type { Job } from "../../calls/messages";
import type { WindowText } from "../text/window-text";
import type { EncoderEngine, Judged, JudgeInput } from "./encoder-engine";

/** What a loaded encoder can be asked, in a process or in a worker. */
export interface EncoderCalls {
  count(window: WindowText): Promise<number>;
  prepare(window: WindowText, job: Job): Promise<void>;
  judge(input: JudgeInput, job: Job): Promise<Judged>;
}

export function callsOf(engine: () => EncoderEngine): EncoderCalls {
  return {
    count: async (window) => engine().count(window),
    prepare: (window, job) => engine().prepare(window, job),
    judge: (input, job) => engine().judge(input, job),
  };
}
