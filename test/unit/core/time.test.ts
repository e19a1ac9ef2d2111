import { getEventListeners } from "node:events";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { choice, DecisionClient } from "yeanay";
import { ProviderError } from "yeanay/provider";
import { echoProvider, never, sleep } from "../../support/providers";

const chat = { messages: [{ role: "user", content: "Hello." }] };
const ONE_BY_ONE = { batchSize: 1, timeLimitMs: 1000 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Runs the fake clock until the work is done, and gives its result and how long it took. */
async function clocked<T>(work: Promise<T>): Promise<[T, number]> {
  const start = Date.now();
  const timed = work.then((result): [T, number] => [result, Date.now() - start]);
  await vi.runAllTimersAsync();
  return timed;
}

const reasons = (answers: Record<string, { reason?: string }>) =>
  Object.values(answers).map(({ reason }) => reason);

describe("time limits", () => {
  test("a request gets the limit for each statement and option, and keeps what arrived", async () => {
    const provider = echoProvider({
      settings: { timeLimitMs: 1000 },
      answer: ({ settle }) => Promise.resolve(settle(0, { probability: 1 })).then(never),
    });
    const [answers, ms] = await clocked(
      new DecisionClient({ provider }).decide({ a: "A.", b: choice("B", ["x", "y"]) }, chat),
    );
    expect([reasons(answers), ms, provider.requests[0]?.signal.aborted]).toEqual([
      [undefined, "timeout"],
      4000,
      true,
    ]);
  });

  test("neither loading nor queueing is charged to a statement", async () => {
    const loaded = sleep(60_000);
    const provider = echoProvider({ settings: ONE_BY_ONE, start: () => loaded }, 900);
    const [answers, ms] = await clocked(
      new DecisionClient({ provider }).decide({ a: "1", b: "1", c: "1" }, chat),
    );
    expect([reasons(answers), ms]).toEqual([[undefined, undefined, undefined], 62_700]);
  });

  test("a provider can add time for reading", async () => {
    const provider = echoProvider({
      settings: ONE_BY_ONE,
      answer: ({ extendTimeLimit }) => Promise.resolve(extendTimeLimit(5000)).then(never),
    });
    expect((await clocked(new DecisionClient({ provider }).ask("1", chat)))[1]).toBe(6000);
  });

  test("requests run side by side up to the concurrency", async () => {
    const provider = echoProvider({ settings: { ...ONE_BY_ONE, concurrency: 2 } }, 100);
    expect(
      (await clocked(new DecisionClient({ provider }).decide({ a: "1", b: "1", c: "1" }, chat)))[1],
    ).toBe(200);
  });

  test("a deadline returns with what has arrived, even from behind another call", async () => {
    const provider = echoProvider({ settings: ONE_BY_ONE }, 400);
    const client = new DecisionClient({ provider });
    const [[answers, ms], [behind, behindMs]] = await Promise.all([
      clocked(client.decide({ a: "1", b: "1", c: "1" }, { ...chat, deadlineMs: 500 })),
      clocked(client.ask("1", { ...chat, deadlineMs: 50 })),
    ]);
    expect([reasons(answers), ms, behind.reason, behindMs, provider.requests.length]).toEqual([
      [undefined, "timeout", "timeout"],
      500,
      "timeout",
      50,
      2,
    ]);
  });

  test("test() waits past the limit, and says that the model is too slow", async () => {
    const provider = echoProvider({ settings: ONE_BY_ONE, answer: () => [{ probability: 0.9 }] }, 7000);
    const [report] = await clocked(new DecisionClient({ provider }).test());
    expect(report).toMatchObject({
      ok: false,
      reason: "timeout",
      probability: 0.9,
      timeMs: 7000,
      timeLimitMs: 1000,
      overLimit: true,
      logprobs: true,
    });
  });
});

test.each(["abort", "dispose"])("%s stops requests, queued statements and timers", async (how) => {
  const provider = echoProvider({ settings: ONE_BY_ONE, answer: never });
  const client = new DecisionClient({ provider });
  const controller = new AbortController();
  const calls = Array.from({ length: 20 }, () =>
    client.decide({ a: "1", b: "1" }, { ...chat, signal: controller.signal }),
  );
  await vi.advanceTimersByTimeAsync(10);
  expect(getEventListeners(controller.signal, "abort")).toHaveLength(1);
  await (how === "abort" ? controller.abort() : client.dispose());
  expect(new Set((await Promise.all(calls)).flatMap(reasons))).toEqual(new Set(["cancelled"]));
  expect([
    provider.requests.length,
    vi.getTimerCount(),
    getEventListeners(controller.signal, "abort"),
  ]).toEqual([1, 0, []]);
});

describe("retries", () => {
  const failingOnce = (error: ProviderError, then: () => Promise<{ probability: number }[]>) =>
    echoProvider({ settings: ONE_BY_ONE, answer: vi.fn(then).mockRejectedValueOnce(error) });
  const busy = (retryAfterMs: number) =>
    new ProviderError("server_error", "Busy.", { retryable: true, retryAfterMs });
  const yes = async () => [{ probability: 1 }];

  test.each([
    ["wait as long as the server asks", failingOnce(busy(700), yes), undefined, 700],
    ["give up at once if that is past the limit", failingOnce(busy(2000), yes), "server_error", 0],
    ["report the last real failure when time runs out", failingOnce(busy(700), never), "server_error", 1000],
    [
      "leave a lasting failure alone",
      failingOnce(new ProviderError("unauthorized", "No."), yes),
      "unauthorized",
      0,
    ],
  ])("%s", async (_, provider, reason, expectedMs) => {
    const [answer, ms] = await clocked(new DecisionClient({ provider }).ask("A.", chat));
    expect([answer.reason, ms]).toEqual([reason, expectedMs]);
  });

  test("shrink the window when the provider says what fits", async () => {
    const provider = failingOnce(new ProviderError("too_large", "Too long.", { tokenBudget: 30 }), yes);
    await clocked(
      new DecisionClient({ provider }).ask("A.", {
        messages: [{ role: "user", content: "word ".repeat(100) }],
      }),
    );
    expect(provider.requests.map(({ stateTokens }) => stateTokens <= 30)).toEqual([false, true]);
  });
});

describe("the circuit breaker", () => {
  test("opens after three failed calls, and closes when a probe succeeds", async () => {
    let dead = true;
    const provider = echoProvider({
      settings: ONE_BY_ONE,
      answer: () => (dead ? never() : [{ probability: 1 }]),
    });
    const client = new DecisionClient({ provider });
    const changes: boolean[] = [];
    client.on("circuit", ({ open }) => changes.push(open));
    const seen = [];
    for (let call = 0; call < 4; call++) seen.push(await clocked(client.ask("A.", chat)));
    expect(seen.map(([{ reason }, ms]) => `${reason} ${ms}`)).toEqual([
      ...Array(3).fill("timeout 1000"),
      "circuit_open 0",
    ]);
    dead = false;
    await vi.advanceTimersByTimeAsync(5000);
    expect([(await client.ask("A.", chat)).yes, changes]).toEqual([true, [true, false]]);
  });

  test("is not moved by short deadlines, missing answers, or a warm-up under way", async () => {
    for (const [definition, options] of [
      [{ answer: never }, { deadlineMs: 50 }],
      [{ answer: () => [] }, {}],
      [{ answer: never, ready: never }, {}],
    ] as const) {
      const client = new DecisionClient({ provider: echoProvider({ settings: ONE_BY_ONE, ...definition }) });
      void client.ready();
      for (let call = 0; call < 5; call++)
        expect((await clocked(client.ask("A.", { ...chat, ...options })))[0].reason).not.toBe("circuit_open");
    }
  });

  test("a dead server asked one at a time costs three limits, not one for each statement", async () => {
    const client = new DecisionClient({ provider: echoProvider({ settings: ONE_BY_ONE, answer: never }) });
    const [answers, ms] = await clocked(
      client.decide(Object.fromEntries([..."abcdefgh"].map((key) => [key, key])), chat),
    );
    expect([new Set(reasons(answers)), ms]).toEqual([new Set(["timeout"]), 3000]);
  });

  test("opens for calls that wait in the queue too", async () => {
    const client = new DecisionClient({ provider: echoProvider({ settings: ONE_BY_ONE, answer: never }) });
    const [answers, ms] = await clocked(Promise.all([..."abcdef"].map((text) => client.ask(text, chat))));
    expect([answers.map(({ reason }) => reason), ms]).toEqual([
      [...Array(3).fill("timeout"), ...Array(3).fill("circuit_open")],
      3000,
    ]);
  });

  test("opens in the end for a hung server that prepare() keeps trying to warm", async () => {
    const provider = echoProvider({ settings: ONE_BY_ONE, answer: never, prepare: never });
    const client = new DecisionClient({ provider });
    const opened = vi.fn();
    client.on("circuit", opened);
    for (let turn = 0; turn < 6; turn++) {
      void client.prepare(chat);
      await vi.advanceTimersByTimeAsync(60_000);
      await clocked(client.ask("A.", chat));
    }
    expect(opened).toHaveBeenCalledOnce();
  });
});

test("ready() does not wait for ever on a check that hangs", async () => {
  const client = new DecisionClient({ provider: echoProvider({ check: never }) });
  const ready = vi.fn();
  void client.ready().then(ready);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(ready).toHaveBeenCalledWith(expect.objectContaining({ reason: "timeout" }));
});

test("the queue is bounded for calls made in one tick", async () => {
  const client = new DecisionClient({ provider: echoProvider({ answer: never }) });
  const calls = Array.from({ length: 10_010 }, () => client.ask("A.", chat));
  await vi.advanceTimersByTimeAsync(0);
  await client.dispose();
  expect((await Promise.all(calls)).at(-1)?.reason).toBe("over_budget");
});
