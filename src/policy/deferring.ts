import type { Failure } from "../questions/reason";

/** Whether a question holds up the reply. A model that thinks is asked only after it. */
export type Phase = "beforeReply" | "afterReply";

export const DEFERRED: Failure = {
  reason: "deferred",
  message:
    "The model thinks before it answers, so it is asked only after the reply. Set thinkBeforeReply to wait for it.",
};

export function isDeferred(
  phase: Phase | undefined,
  model: { thinks: boolean; thinkBeforeReply: boolean },
): boolean {
  return phase === "beforeReply" && model.thinks && !model.thinkBeforeReply;
}
