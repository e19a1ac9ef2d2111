import { afterEach, expect, test, vi } from "vitest";
import { DecisionClient } from "yeanay";
import { defineProvider, ProviderError } from "yeanay/provider";

afterEach(() => vi.useRealTimers());

/** Says whether the state is an even number, after a wait that varies. */
const evens = (concurrency = 1) =>
  defineProvider({
    id: "evens",
    settings: { concurrency },
    async answer({ state }) {
      const value = Number(state.kind === "data" && state.value);
      for (let wait = 0; wait < (value * 7) % 20; wait++) await undefined;
      return [{ probability: Number(value % 2 === 0) }];
    },
  });
const QUESTIONS = { even: "It is even." };
const numbers = (count: number) => Array.from({ length: count }, (_, at) => at);
async function all<T>(results: AsyncIterable<T>): Promise<T[]> {
  const list: T[] = [];
  for await (const result of results) list.push(result);
  return list;
}

test("answers 1,000 items in order, and reports progress", async () => {
  const onProgress = vi.fn();
  const results = await all(
    new DecisionClient({ provider: evens(4) }).decideEach(numbers(1_000), QUESTIONS, { onProgress }),
  );
  expect(results.map(({ item, index, answers }) => [item, index, answers.even.probability])).toEqual(
    numbers(1_000).map((at) => [at, at, 1 - (at % 2)]),
  );
  expect(onProgress).toHaveBeenLastCalledWith({ done: 1_000, unanswered: 0, total: 1_000 });
});

test("takes no more of an endless source than the loop has room for, and closes it", async () => {
  let [taken, isClosed] = [0, false];
  function* endless() {
    try {
      for (;;) yield taken++;
    } finally {
      isClosed = true;
    }
  }
  for await (const { index } of new DecisionClient({ provider: evens() }).decideEach(endless(), QUESTIONS, {
    concurrency: 3,
  })) {
    await new Promise(setImmediate);
    expect(taken).toBeLessThanOrEqual(index + 4);
    if (index === 20) break;
  }
  await vi.waitFor(() => expect(isClosed).toBe(true));
});

test("a source that stalls holds back no result, and cancelling ends the loop", async () => {
  const stop = new AbortController();
  async function* stalling() {
    yield 2;
    await new Promise(() => {});
  }
  const seen = [];
  for await (const { answers } of new DecisionClient({ provider: evens() }).decideEach(
    stalling(),
    QUESTIONS,
    { signal: stop.signal },
  )) {
    seen.push(answers.even.yes);
    stop.abort();
  }
  expect(seen).toEqual([true]);
});

test("items that other traffic crowds out of the queue are asked again", async () => {
  vi.useFakeTimers();
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const provider = defineProvider({
    id: "held",
    settings: { concurrency: 64 },
    answer: () => opened.then(() => [{ probability: 1 }]),
  });
  const client = new DecisionClient({ provider });
  const others = numbers(10_100).map((at) => client.ask("A.", { state: `${at}` }));
  const running = all(client.decideEach(numbers(300), QUESTIONS, { concurrency: 256 }));
  await vi.advanceTimersByTimeAsync(0);
  open();
  expect((await Promise.all(others)).some(({ reason }) => reason === "over_budget")).toBe(true);
  await vi.runAllTimersAsync();
  expect((await running).filter(({ answers }) => answers.even.yes)).toHaveLength(300);
});

test.each([
  [10, 3_000, 200],
  [10, Number.POSITIVE_INFINITY, 10],
  [0, Number.POSITIVE_INFINITY, 0],
])("an outage after %i answers that lasts %s ms leaves %i answered", async (before, outageMs, answered) => {
  vi.useFakeTimers();
  const startedAt = Date.now();
  let count = 0;
  const provider = defineProvider({
    id: "failing",
    answer() {
      if (count++ >= before && Date.now() - startedAt < outageMs)
        throw new ProviderError("unreachable", "Down.");
      return [{ probability: 1 }];
    },
  });
  const running = all(new DecisionClient({ provider }).decideEach(numbers(200), QUESTIONS));
  await vi.runAllTimersAsync();
  expect((await running).filter(({ answers }) => answers.even.yes)).toHaveLength(answered);
  expect(Date.now() - startedAt).toBeLessThan(before ? 300_000 : 10_000);
});

test("cancelling does not wait for toCall", async () => {
  const stop = new AbortController();
  const toCall = () => new Promise<never>(() => stop.abort());
  const results = await all(
    new DecisionClient({ provider: evens() }).decideEach([1], QUESTIONS, { toCall, signal: stop.signal }),
  );
  expect(results.map(({ answers }) => answers.even.reason)).toEqual(["cancelled"]);
});

test("a bad item or source ends the run after the results before it", async () => {
  const client = new DecisionClient({ provider: evens() });
  function* failing() {
    yield 0;
    throw new Error("The disk failed.");
  }
  for (const [items, message] of [
    [[0, undefined, 2], "Item 1"],
    [failing(), "The disk failed."],
  ] as const) {
    const results = client.decideEach<unknown, typeof QUESTIONS>(items, QUESTIONS);
    expect((await results.next()).value).toMatchObject({ index: 0 });
    await expect(results.next()).rejects.toThrow(message);
  }
  expect(() => client.decideEach("text", QUESTIONS)).toThrow('"items"');
  expect(() => client.decideEach([], { bad: "" })).toThrow('"bad"');
});
