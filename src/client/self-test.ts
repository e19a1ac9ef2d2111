import type { Scope } from "../policy/scope";
import type { DecisionProvider } from "../provider/contract";
import { SAMPLE } from "../provider/sample";
import type { YesNoAnswer } from "../questions/answer";
import type { Failure, Reason } from "../questions/reason";
import { fitWindow, startProvider } from "./before-request";
import { newCallId } from "./dispatcher";
import type { Reporter } from "./events";
import { RetryingRequest } from "./request";

/** How a provider did on a fixed sample, whose right answer is yes. */
export interface TestReport {
  /** Whether it answered within its time limit. */
  readonly ok: boolean;
  readonly provider: string | null;
  /** Why it is not `ok`. */
  readonly reason?: Reason;
  readonly message?: string;
  readonly probability?: number;
  readonly timeMs?: number;
  readonly timeLimitMs?: number;
  /** Whether the answer came after the time limit, so that a real question would have gone without. */
  readonly overLimit?: boolean;
  /** Whether real probabilities came back, and not only a word. */
  readonly logprobs?: boolean;
  /** Whether the model answers without thinking first. */
  readonly answersDirectly?: boolean;
}

export function failedTest(provider: string | null, { reason, message }: Failure): TestReport {
  return { ok: false, provider, reason, message };
}

/** Waits well past the time limit, to tell a slow model from a dead one. */
export async function selfTest(
  provider: DecisionProvider,
  reporter: Reporter,
  call: Scope,
): Promise<TestReport> {
  await startProvider(provider, reporter, call);
  const window = await fitWindow(provider, SAMPLE.state, call);
  const testWaitMs = Math.max(10_000, provider.settings().timeLimitMs + 5_000);
  const options = {
    id: newCallId(),
    state: SAMPLE.state,
    questions: [SAMPLE.question],
    window,
    testWaitMs,
    callScope: call,
  };
  const request = new RetryingRequest(provider, reporter, options);
  await request.send();
  const { timeMs, extraMs } = request;
  const answer = request.finish(provider.settings())[0] as YesNoAnswer;
  const { timeLimitMs, thinks } = provider.settings();
  const timing = { timeMs, timeLimitMs, overLimit: timeMs > timeLimitMs + extraMs };
  if (answer.status === "unanswered") return { ...failedTest(provider.id, answer), ...timing };
  const report = {
    ...timing,
    probability: answer.probability,
    logprobs: answer.basis !== "binary",
    answersDirectly: !thinks,
  };
  if (!timing.overLimit) return { ok: true, provider: provider.id, ...report };
  const message = `The model answered in ${Math.round(timeMs)} ms, past its limit of ${timeLimitMs} ms. If it was starting cold, test again; otherwise raise timeLimitMs or use a faster model.`;
  return { ...failedTest(provider.id, { reason: "timeout", message }), ...report };
}
