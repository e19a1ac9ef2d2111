import { openaiCompatible } from "@yeanay/openai-compatible";
import { openrouter } from "@yeanay/openrouter";
import { systemOne } from "@yeanay/systemone";
import { typesafe } from "@yeanay/typesafe";
import { DecisionClient, type YesNoAnswer } from "yeanay";
import type { DecisionProvider } from "yeanay/provider";
import { oddsOf } from "./fake-servers";
import { statementWith } from "./fault-server";

export const SECRET = "sk-fault-run-secret";
export const PRIVATE_TEXT = "Meet me at the old mill.";
const TIME_LIMIT_MS = 500;

export interface FaultRunOptions {
  readonly baseUrl: string;
  readonly seed: number;
  readonly calls: number;
  /** How many calls are under way at once. */
  readonly callers: number;
  /** Passed to every call that is not to be cancelled. */
  readonly signal?: AbortSignal;
}

export interface Outcome {
  readonly answers: readonly YesNoAnswer[];
  readonly expected: readonly number[];
  /** How long after its time limit, deadline or cancellation the call returned. */
  readonly lateMs: number;
}

export async function faultRun(options: FaultRunOptions): Promise<Outcome[]> {
  const client = new DecisionClient();
  const outcomes: Outcome[] = [];
  let next = 0;
  const caller = async (_: unknown, index: number): Promise<void> => {
    const factory = [typesafe, openrouter, systemOne, openaiCompatible][index % 4] as typeof openaiCompatible;
    const create = (): DecisionProvider =>
      factory({ baseUrl: options.baseUrl, model: "m", apiKey: SECRET, timeLimitMs: TIME_LIMIT_MS });
    let provider = create();
    while (next < options.calls) {
      const outcome = await call(client, provider, next++, options);
      outcomes.push(outcome);
      // An open breaker would answer the rest of the run without touching the server.
      if (outcome.answers[0]?.reason === "circuit_open") provider = create();
    }
  };
  await Promise.all(Array.from({ length: options.callers }, caller));
  await client.dispose();
  return outcomes;
}

async function call(
  client: DecisionClient,
  provider: DecisionProvider,
  id: number,
  options: FaultRunOptions,
): Promise<Outcome> {
  const roll = (purpose: string): number => oddsOf(options.seed, id, purpose);
  const expected = [1, 2, 3].slice(0, roll("size") < 0.7 ? 1 : 3).map((at) => (id * 4 + at) / 100_000);
  const deadlineMs = roll("deadline") < 0.5 ? 200 + roll("when") * 300 : undefined;
  const controller = roll("cancel") < 0.15 ? new AbortController() : undefined;
  const startedAt = performance.now();
  let dueAt = startedAt + (deadlineMs ?? TIME_LIMIT_MS * expected.length);
  const cancel = (): void => {
    dueAt = Math.min(dueAt, performance.now());
    controller?.abort();
  };
  // Cubed, so that many fall within the first few milliseconds.
  const timer = controller && setTimeout(cancel, roll("moment") ** 3 * 200);
  const answers = await client.decide(
    Object.fromEntries(expected.map((odds, at) => [at, statementWith(odds)])),
    {
      messages: [{ role: "user", content: PRIVATE_TEXT }],
      provider,
      deadlineMs,
      signal: controller?.signal ?? options.signal,
    },
  );
  clearTimeout(timer);
  return { answers: Object.values(answers), expected, lateMs: performance.now() - dueAt };
}
