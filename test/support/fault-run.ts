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
const LONG_DEADLINE_MS = 2_000;

const keyOf = (tenant: number): string => `${SECRET}-${tenant}`;

export interface FaultRunOptions {
  readonly baseUrl: string;
  readonly seed: number;
  readonly calls: number;
  /** How many calls are under way at once. */
  readonly callers: number;
  /** Each has a provider and a key of its own, on the one client. */
  readonly tenants: number;
  /** Passed to every call that is not to be cancelled. */
  readonly signal?: AbortSignal;
}

export interface Outcome {
  readonly answers: readonly YesNoAnswer[];
  readonly expected: readonly number[];
  /** How long after its deadline or cancellation the call returned. */
  readonly lateMs: number;
}

export async function faultRun(options: FaultRunOptions): Promise<Outcome[]> {
  const client = new DecisionClient();
  const outcomes: Outcome[] = [];
  let next = 0;
  const factories = [typesafe, openrouter, systemOne, openaiCompatible] as (typeof openaiCompatible)[];
  const create = (tenant: number): DecisionProvider =>
    (factories[tenant % 4] as typeof openaiCompatible)({
      baseUrl: options.baseUrl,
      model: "m",
      apiKey: keyOf(tenant),
      timeLimitMs: TIME_LIMIT_MS,
      concurrency: 8,
    });
  const providers = Array.from({ length: options.tenants }, (_, tenant) => create(tenant));
  const caller = async (): Promise<void> => {
    while (next < options.calls) {
      const id = next++;
      const tenant = id % options.tenants;
      const outcome = await call(client, providers[tenant] as DecisionProvider, id, options);
      outcomes.push(outcome);
      // An open breaker or a long pause would answer the rest of the run without touching the server.
      if (outcome.answers.some(({ reason }) => reason === "circuit_open" || reason === "rate_limited"))
        providers[tenant] = create(tenant);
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
  const expected = [1, 2, 3].slice(0, roll("size") < 0.7 ? 1 : 3).map((at) => (id * 4 + at) / 1_000_000);
  const deadlineMs = roll("deadline") < 0.5 ? 200 + roll("when") * 300 : LONG_DEADLINE_MS;
  const controller = roll("cancel") < 0.15 ? new AbortController() : undefined;
  const startedAt = performance.now();
  let dueAt = startedAt + deadlineMs;
  const cancel = (): void => {
    dueAt = Math.min(dueAt, performance.now());
    controller?.abort();
  };
  // Cubed, so that many fall within the first few milliseconds.
  const timer = controller && setTimeout(cancel, roll("moment") ** 3 * 200);
  const answers = await client.decide(
    Object.fromEntries(expected.map((odds, at) => [at, statementWith(odds)])),
    {
      messages: [
        { role: "user", content: `${PRIVATE_TEXT} Chat ${id % 1_000} of tenant ${id % options.tenants}.` },
      ],
      provider,
      deadlineMs,
      signal: controller?.signal ?? options.signal,
    },
  );
  clearTimeout(timer);
  return { answers: Object.values(answers), expected, lateMs: performance.now() - dueAt };
}
