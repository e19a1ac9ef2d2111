import pLimit from "p-limit";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { chain, DecisionClient } from "yeanay";
import { gateAgents, recallMemories } from "yeanay/features";
import { ChatReader, type ChatReply, defineProvider, ProviderError } from "yeanay/provider";
import { echoProvider, never, sleep } from "../../support/providers";

beforeEach(() => {
  vi.useFakeTimers();
  // The queue draws lots among equals.
  let seed = 1;
  vi.spyOn(Math, "random").mockImplementation(() => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  });
});
afterEach(() => void vi.useRealTimers().restoreAllMocks());

const said = (content: string) => ({ messages: [{ role: "user", content }] });
const ones = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, at) => [at, "1"]));
const elseIfs = (count: number) =>
  `${Array.from({ length: count }, (_, at) => `{{${at ? "else " : "#"}if decision:"0 of ${at}"}}x`).join("")}{{else}}default{{/if}}`;
const isAbout = (word: string, { state }: { state: unknown }) => JSON.stringify(state).includes(word);

async function finished<T>(work: Promise<T>): Promise<T> {
  let isDone = false;
  void work.finally(() => (isDone = true));
  while (!isDone) await vi.advanceTimersByTimeAsync(50);
  return work;
}

describe("overload", () => {
  /** Twenty chats ask in a fixed rhythm for 40 s. The provider answers ten requests a second. */
  async function overload(load: number, questions = 1) {
    const provider = echoProvider({ settings: { batchSize: 1 } }, 100);
    const client = new DecisionClient({ provider, deadlineMs: 1_000 });
    const ends: { chat: number; quarter: number; answered: boolean; waitMs: number }[] = [];
    const gapMs = (100 * questions) / load;
    for (let call = 0; call * gapMs < 40_000; call++) {
      const [chat, startedAt] = [call % 20, Date.now()];
      void client.decide(ones(questions), { ...said(`Call ${call}.`), chatId: chat }).then((answers) => {
        const answered = Object.values(answers).every(({ yes }) => yes);
        ends.push({
          chat,
          quarter: Math.floor((call * gapMs) / 10_000),
          answered,
          waitMs: Date.now() - startedAt,
        });
      });
      await vi.advanceTimersByTimeAsync(gapMs);
    }
    await vi.advanceTimersByTimeAsync(1_000);
    return { ends, answered: ends.filter((end) => end.answered), requests: provider.requests.length };
  }

  test.each([2, 10])(
    "at %i times the capacity, the provider stays busy with work that is in time",
    async (load) => {
      const { ends, answered, requests } = await overload(load);
      for (const quarter of [0, 1, 2, 3])
        expect(answered.filter((end) => end.quarter === quarter).length).toBeGreaterThan(85);
      expect(requests - answered.length).toBeLessThan(3);
      for (let chat = 0; chat < 20; chat++)
        expect(answered.filter((end) => end.chat === chat).length).toBeGreaterThan(12);
      expect(Math.max(...ends.map(({ waitMs }) => waitMs))).toBeLessThanOrEqual(1_000);
    },
  );

  /** As a share of 10 answers a second for each slot, by quarter. The client may send 32 at once. */
  async function shareAnswered(
    slots: number,
    load: number,
    deadlineMs: number,
    answer: (signal: AbortSignal) => Promise<unknown>,
  ) {
    const provider = echoProvider({
      settings: { concurrency: 32, timeLimitMs: 1_500 },
      answer: ({ signal }) => answer(signal).then(() => [{ probability: 1 }]),
    });
    const client = new DecisionClient({ provider, deadlineMs });
    const [startedAt, gapMs, quarters] = [Date.now(), 100 / slots / load, [0, 0, 0, 0, 0]];
    for (let call = 0; call * gapMs < 40_000; call++) {
      void client.ask("1", { ...said(`Call ${call}.`), chatId: call % 50 }).then(({ yes }) => {
        const at = Math.floor((Date.now() - startedAt) / 10_000);
        quarters[at] = (quarters[at] ?? 0) + Number(yes) / (100 * slots);
      });
      await vi.advanceTimersByTimeAsync(gapMs);
    }
    await client.dispose();
    return quarters.slice(0, 4);
  }

  test.each(
    [1, 4].flatMap((slots) =>
      (slots === 1 ? [2, 10] : [2]).flatMap((load) =>
        [1_000, 15_000].flatMap((ms) => [true, false].map((drops) => [slots, load, ms, drops] as const)),
      ),
    ),
  )(
    "a server of %i slots that queues %i times its capacity stays busy with work that is in time (%i ms, drops %s)",
    async (slots, load, deadlineMs, dropsAbandoned) => {
      const worker = pLimit(slots);
      const [first, ...later] = await shareAnswered(slots, load, deadlineMs, (signal) =>
        worker(() => (dropsAbandoned && signal.aborted ? undefined : sleep(100))),
      );
      // The first burst is sent before anything is known, and a server may work through all of it in vain.
      expect(first).toBeGreaterThan(0.5);
      expect(Math.min(...later)).toBeGreaterThan(0.85);
    },
  );

  test("a service that has only become slower is not sent less", async () => {
    const slowFrom = Date.now() + 5_000;
    const shares = await shareAnswered(3, 1, 1_000, () => sleep(Date.now() < slowFrom ? 100 : 700));
    expect(Math.min(...shares.slice(1))).toBeGreaterThan(0.95);
  });

  test("one slow request does not get the next burst refused", async () => {
    const provider = echoProvider({
      answer: (request) => sleep(isAbout("Slow", request) ? 2_000 : 20).then(() => [{ probability: 1 }]),
    });
    const client = new DecisionClient({ provider });
    await finished(client.ask("1", said("Slow.")));
    const burst = [..."abcdefghij"].map((name) => client.ask("1", { ...said(name), deadlineMs: 1_000 }));
    expect((await finished(Promise.all(burst))).filter(({ yes }) => yes)).toHaveLength(10);
  });

  test("calls of several requests are answered whole, and not all in part", async () => {
    const { answered, requests } = await overload(3, 4);
    expect(answered.length * 4).toBeGreaterThan(0.7 * requests);
  });

  test("one statement does not wait behind 200 chats of 8, nor behind one chat's flood", async () => {
    for (const chatOf of [(at: number) => at, () => 0]) {
      const client = new DecisionClient({ provider: echoProvider({ settings: { batchSize: 1 } }, 100) });
      for (let at = 0; at < 200; at++) void client.decide(ones(8), said(`Chat ${chatOf(at)}.`));
      await vi.advanceTimersByTimeAsync(250);
      const startedAt = Date.now();
      expect((await finished(client.ask("1", said("Mine.")))).yes).toBe(true);
      expect(Date.now() - startedAt).toBeLessThanOrEqual(200);
      await client.dispose();
    }
  });

  test("every provider has a deadline, which a lone turn on a slow model meets", async () => {
    const slow = new DecisionClient({ provider: echoProvider({ settings: { batchSize: 1 } }, 3_000) });
    expect(Object.values(await finished(slow.decide(ones(32), said("Hi.")))).every(({ yes }) => yes)).toBe(
      true,
    );
    const stuck = new DecisionClient({ provider: echoProvider({ start: never }) });
    expect((await finished(stuck.ask("1", said("Hi.")))).message).toContain("deadline of 120000 ms");
  });

  test("a slow first request does not keep a lone call from being tried", async () => {
    const delays = [3_000, 10];
    const client = new DecisionClient({
      provider: echoProvider({ answer: () => sleep(delays.shift() ?? 0).then(() => [{ probability: 1 }]) }),
    });
    await finished(client.ask("1", said("Cold.")));
    expect((await finished(client.ask("1", { ...said("Warm."), deadlineMs: 100 }))).yes).toBe(true);
  });

  test("the queue's limit counts live requests, and a chat that fills it loses only its own", async () => {
    const client = new DecisionClient({ provider: echoProvider({ settings: { batchSize: 1 } }, 10) });
    const controller = new AbortController();
    const flood = client.decide(ones(32_000), { ...said("Flood."), signal: controller.signal });
    expect((await finished(client.ask("1", said("Mine.")))).yes).toBe(true);
    controller.abort();
    expect((await flood)[31_999]?.reason).toBe("over_budget");
    expect(
      Object.values(await finished(client.decide(ones(20), said("Next.")))).every(({ yes }) => yes),
    ).toBe(true);
  });
});

describe("a throttle", () => {
  const throttle = (retryAfterMs?: number) =>
    new ProviderError("rate_limited", "Busy.", { retryable: true, retryAfterMs });

  test.each([2_000, 500, undefined])(
    "of two seconds, with a Retry-After of %s, pauses the provider and loses nothing",
    async (retryAfterMs) => {
      const from = Date.now() + 100;
      let refused = 0;
      const provider = echoProvider(
        {
          settings: { concurrency: 32, timeLimitMs: 1_500, deadlineMs: 15_000 },
          answer() {
            if (Date.now() < from || Date.now() >= from + 2_000) return [{ probability: 1 }];
            refused++;
            throw throttle(retryAfterMs);
          },
        },
        20,
      );
      const client = new DecisionClient({ provider });
      const answers = await finished(
        pLimit(32).map(Array(2_000).keys(), (at) => client.ask("1", said(`Item ${at}.`))),
      );
      expect(answers.filter(({ yes }) => yes)).toHaveLength(2_000);
      expect(refused).toBeLessThan(120);
    },
  );

  test("on requests at once is learnt, so the server's slots stay busy", async () => {
    let busy = 0;
    const provider = echoProvider({
      settings: { concurrency: 32 },
      async answer() {
        if (busy === 4) throw throttle();
        busy++;
        await sleep(100);
        busy--;
        return [{ probability: 1 }];
      },
    });
    const client = new DecisionClient({ provider });
    const startedAt = Date.now();
    const answers = await finished(
      pLimit(32).map(Array(800).keys(), (at) => client.ask("1", said(`Item ${at}.`))),
    );
    expect(answers.filter(({ yes }) => yes)).toHaveLength(800);
    expect(Date.now() - startedAt).toBeLessThan(20_000 / 0.85);
  });

  test.each([50, 5_000])(
    "of one chat's text leaves the chats that ask from %i ms on their answers",
    async (fromMs) => {
      const provider = echoProvider(
        {
          answer: (request) =>
            isAbout("Poison", request) ? Promise.reject(throttle()) : [{ probability: 1 }],
        },
        10,
      );
      const client = new DecisionClient({ provider });
      const poisoned = client.ask("1", said("Poison."));
      await vi.advanceTimersByTimeAsync(fromMs);
      const others = [];
      for (let at = 0; at < 12; at++) {
        others.push(client.ask("1", { ...said(`Fine ${at}.`), deadlineMs: 2_000 }));
        await vi.advanceTimersByTimeAsync(500);
      }
      expect((await finished(Promise.all(others))).filter(({ yes }) => yes)).toHaveLength(12);
      expect((await finished(poisoned)).reason).toBe("rate_limited");
    },
  );

  test("hands a chain's question to the next provider at once", async () => {
    const first = echoProvider({ id: "first", answer: () => Promise.reject(throttle(2_000)) });
    const client = new DecisionClient({ provider: chain([first, echoProvider()]) });
    for (const text of ["Hi.", "Again."]) expect((await client.ask("1", said(text))).provider).toBe("echo");
    expect(first.requests).toHaveLength(1);
  });

  test("that never ends is given up, opens no circuit, and leaves no timer", async () => {
    const client = new DecisionClient({
      provider: echoProvider({ answer: () => Promise.reject(throttle()) }),
    });
    const startedAt = Date.now();
    for (let call = 0; call < 5; call++)
      expect((await finished(client.ask("1", said(`Chat ${call}.`)))).reason).toBe("rate_limited");
    expect([Date.now() - startedAt < 4_000, vi.getTimerCount()]).toEqual([true, 0]);
  });
});

describe("one chat's trouble", () => {
  const FAILURES = {
    "an error": () => Promise.reject(new ProviderError("server_error", "Failed.")),
    "a dropped connection": () => Promise.reject(new ProviderError("unreachable", "Dropped.")),
    "a stall": never,
  };

  test.each(Object.entries(FAILURES))(
    "%s on its text, turn after turn, leaves the others their answers",
    async (_, fail) => {
      const provider = echoProvider({
        settings: { batchSize: 1 },
        answer: (request) => (isAbout("Poison", request) ? fail() : [{ probability: 1 }]),
      });
      const client = new DecisionClient({ provider });
      const { messages } = said("Poison.");
      for (let turn = 0; turn < 4; turn++) {
        expect(await finished(client.turn({ messages }).render(elseIfs(4)))).toBe("default");
        messages.push({ role: "user", content: `Hello? ${turn}` });
      }
      expect((await client.providers())[0]?.available).toBe(true);
      expect((await finished(client.ask("1", said("Fine.")))).yes).toBe(true);
    },
  );

  test("counts once however often the chat edits its last message", async () => {
    const provider = echoProvider({
      answer: (request) => (isAbout("Poison", request) ? FAILURES["an error"]() : [{ probability: 1 }]),
    });
    const client = new DecisionClient({ provider });
    for (const edit of "abcd")
      await finished(
        client.ask("1", { messages: ["Hello.", "Poison.", edit].flatMap((text) => said(text).messages) }),
      );
    expect((await finished(client.ask("1", said("Fine.")))).yes).toBe(true);
  });

  test("one crash under many chats counts once, and three chats in a row open the circuit for all", async () => {
    const provider = echoProvider({ settings: { concurrency: 8 }, answer: FAILURES["an error"] }, 10);
    const client = new DecisionClient({ provider });
    await finished(Promise.all([..."abcdefgh"].map((name) => client.ask("1", said(name)))));
    const reasons = [];
    for (const name of "ijk") reasons.push((await finished(client.ask("1", said(name)))).reason);
    expect(reasons).toEqual(["server_error", "server_error", "circuit_open"]);
  });

  function chatModel(reply: (prompt: string, think: boolean) => ChatReply) {
    const reader = new ChatReader(async ({ messages, think }) => reply(JSON.stringify(messages), think), {});
    const provider = defineProvider({
      id: "chat",
      settings: () => reader.settings,
      answer: (request) => reader.answer(request),
    });
    return new DecisionClient({ provider, phase: "beforeReply" });
  }

  test.each(["I", "", "Sorry"])("a model that replies %j to it is not taken to think", async (text) => {
    const client = chatModel((prompt) => ({ text: prompt.includes("Poison") ? text : "Yes" }));
    for (let call = 0; call < 3; call++)
      expect((await client.ask("A.", said("Poison."))).reason).toBe("no_verdict");
    expect((await client.ask("A.", said("Fine."))).yes).toBe(true);
  });

  test("a model that was switched to thinking is tried again later, without holding up a reply", async () => {
    let reasons = true;
    const client = chatModel((_, think) => ({ text: reasons && !think ? "<think>" : "Yes" }));
    const ask = async () => (await client.ask("A.", said("Hi."))).reason;
    expect([await ask(), await ask(), await ask()]).toEqual(["no_verdict", "no_verdict", "deferred"]);
    await vi.advanceTimersByTimeAsync(61_000);
    expect(await ask()).toBe("deferred");
    reasons = false;
    await vi.advanceTimersByTimeAsync(61_000);
    expect(await ask()).toBeUndefined();
  });
});

test.each(["echo", "chain"])(
  "after %s is unregistered during a turn, nothing more is sent or started",
  async (id) => {
    const start = vi.fn(async () => {});
    const provider = echoProvider({ settings: { batchSize: 1 }, start }, 100);
    const client = new DecisionClient({ provider: id === "chain" ? chain([provider]) : provider });
    const turn = client.turn(said("Hi."));
    const work = Promise.all([
      turn.render(elseIfs(4)),
      recallMemories(turn, { provider: id, memories: [{ summary: "A." }] }),
    ]);
    await vi.advanceTimersByTimeAsync(50);
    await client.unregister(id);
    start.mockClear();
    expect((await finished(work))[0]).toBe("default");
    await finished(turn.afterReply("Bye.").render(elseIfs(1)));
    expect([provider.requests.length, start.mock.calls.length]).toEqual([1, 0]);
    expect((await finished(client.register(provider).use("echo").ask("1", said("Again.")))).yes).toBe(true);
  },
);

test.each([true, false])(
  "bulk work ends unanswered once its provider is unregistered (by id: %s)",
  async (byId) => {
    const provider = echoProvider();
    const client = new DecisionClient({ provider });
    const reasons = [];
    for await (const { answers, index } of client.decideEach([..."abcdefgh"], ones(1), {
      provider: byId ? "echo" : provider,
      concurrency: 1,
    })) {
      if (index === 0) await client.unregister("echo");
      reasons.push(answers[0]?.reason);
    }
    expect([reasons.length, reasons.at(-1), provider.requests.length < 3]).toEqual([8, "no_provider", true]);
  },
);

test("a slow store is waited for once a turn, and still serves every round", async () => {
  const stored = new Map<string, string>();
  const cache = {
    get: (key: string) => sleep(220).then(() => stored.get(key)),
    set: (key: string, value: string) => stored.set(key, value),
  };
  const provider = echoProvider({ model: "m", settings: { batchSize: 1 } });
  for (const _server of [1, 2]) {
    const startedAt = Date.now();
    await finished(new DecisionClient({ provider, cache }).turn(said("Hi.")).render(elseIfs(16)));
    expect([Date.now() - startedAt, provider.requests.length]).toEqual([250, 16]);
  }
});

test.each(["settings", "isStarting", "split", "concurrencyFor", "countTokens"])(
  "a provider whose %s() throws leaves questions unanswered",
  async (method) => {
    const fail = () => {
      throw new Error("Broken.");
    };
    const provider = {
      ...echoProvider({ answer: () => Promise.reject(new ProviderError("server_error", "Failed.")) }),
      [method]: fail,
    };
    const client = new DecisionClient({ provider });
    const turn = client.turn(said("Hi."));
    const [answer, text, { run }] = await finished(
      Promise.all([
        client.ask("1", said("Hi.")),
        turn.render(elseIfs(2)),
        gateAgents(turn, [{ activationQuestion: "1" }]),
        client.providers(),
        client.test(),
        client.prepare(said("Hi.")),
      ]),
    );
    expect([answer.status, text, run.length]).toEqual(["unanswered", "default", 1]);
  },
);
