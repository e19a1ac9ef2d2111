import { spawnSync } from "node:child_process";
import { afterEach, describe, expect, test, vi } from "vitest";
import { choice, DecisionClient, score } from "yeanay";
import { ProviderError } from "yeanay/provider";
import { providerContract, type ScriptedProvider, scriptedProvider } from "yeanay/testing";
import { REASONS } from "../../../src/questions/reason";

const messages = [{ role: "user", content: "I draw my sword." }];
const clientOf = (provider: ScriptedProvider) => new DecisionClient({ provider });
const ask = (provider: ScriptedProvider, text = "A.") => clientOf(provider).ask(text, { messages });

afterEach(() => void vi.useRealTimers());

test("answers every kind of question by its text, and records the call", async () => {
  const provider = scriptedProvider({
    "Mira  fights. ": true,
    "Rain.": 0.3,
    Mood: "sad",
    Danger: { probabilities: { some: 1, deadly: 3 } },
  });
  const answers = await clientOf(provider).decide(
    {
      fight: "{{char}} fights.",
      rain: "Rain.",
      mood: choice("Mood", ["angry", "sad"]),
      danger: score("Danger", ["none", "some", "deadly"]),
    },
    { messages, char: "Mira" },
  );
  expect(answers).toMatchObject({
    fight: { yes: true },
    rain: { yes: false, probability: 0.3 },
    mood: { choice: "sad" },
    danger: { score: 1.75 },
  });
  expect(provider.asked).toEqual(["Mira fights.", "Rain.", "Mood", "Danger"]);
  expect(provider.calls).toMatchObject([{ state: { messages } }]);
  provider.verify();
});

test("the newest rule wins, and a function may pass to an older one", async () => {
  const provider = scriptedProvider({ "A.": 0.1 }, { otherwise: 0.4 })
    .when(/^[AB]/g, 0.2)
    .when(
      (_, state) => state.kind === "chat",
      async ({ text }) => (text === "B." ? 0.3 : undefined),
    );
  const probabilities = [];
  for (const text of ["A.", "A.", "B.", "C."]) probabilities.push((await ask(provider, text)).probability);
  expect(probabilities).toEqual([0.2, 0.2, 0.3, 0.4]);
});

test("a sequence repeats its last answer", async () => {
  const provider = scriptedProvider({ "A.": [true, false] });
  expect([await ask(provider), await ask(provider), await ask(provider)].map(({ yes }) => yes)).toEqual([
    true,
    false,
    false,
  ]);
});

test.each(REASONS)("fails with %s", async (reason) => {
  expect(await ask(scriptedProvider({ "A.": { reason } }))).toMatchObject({ status: "unanswered", reason });
});

test("a thrown ProviderError fails the request, and so opens the circuit breaker", async () => {
  const down = () => Promise.reject(new ProviderError("unreachable", "Down."));
  const client = clientOf(scriptedProvider({}, { otherwise: down }));
  for (let call = 0; call < 3; call++) await client.ask("A.", { messages });
  expect((await client.ask("A.", { messages })).reason).toBe("circuit_open");
});

describe("under fake timers", () => {
  test("a turn needs no clock", async () => {
    vi.useFakeTimers();
    const turn = clientOf(scriptedProvider({ "A.": true })).turn({ messages });
    expect(await turn.render('{{#if decision:"A."}}yes{{/if}}')).toBe("yes");
  });

  test("a late answer times out, an early one is kept, and no timer is left", async () => {
    vi.useFakeTimers();
    const provider = scriptedProvider({ "A.": true }, { delayMs: 100 }).when("B.", true, { delayMs: 60_000 });
    const deciding = clientOf(provider).decide({ a: "A.", b: "B." }, { messages, deadlineMs: 500 });
    await vi.advanceTimersByTimeAsync(500);
    expect(await deciding).toMatchObject({ a: { yes: true }, b: { reason: "timeout" } });
    expect(vi.getTimerCount()).toBe(0);
    provider.verify();
  });
});

describe("mistakes", () => {
  test("an unexpected statement goes unanswered, and verify() names it", async () => {
    const provider = scriptedProvider();
    expect((await ask(provider, "Surprise.")).reason).toBe("no_verdict");
    expect(() => provider.verify()).toThrow('no answer to "Surprise."');
  });

  test("client.test() is not unexpected", async () => {
    const provider = scriptedProvider({}, { strict: true });
    expect((await clientOf(provider).test()).ok).toBe(true);
    provider.verify();
  });

  test.each([
    ["happy", 'one of ["angry","sad","none of these"]'],
    [true, "one of"],
    [() => expect(1).toBe(2) as never, "expected 1 to be 2"],
  ])("an answer that cannot work is reported (%#)", async (reply, message) => {
    const strict = vi.fn();
    await clientOf(scriptedProvider({ Mood: reply }, { strict })).ask(choice("Mood", ["angry", "sad"]), {
      messages,
    });
    expect(strict.mock.calls[0]?.[0].message).toContain(message);
  });

  test("a wrong script throws at once", () => {
    expect(() => scriptedProvider({ "A.": 70 })).toThrow('"A."');
    expect(() => scriptedProvider({ "A.": { reason: "slow" as never } })).toThrow('"A.');
    expect(() => scriptedProvider({}, { strickt: true } as never)).toThrow('"strickt"');
  });

  test("strict mode fails a host's test that asserts nothing about it", () => {
    const host = `
      import { test } from "node:test";
      import { DecisionClient } from "./src/index.ts";
      import { scriptedProvider } from "./src/testing/index.ts";
      const provider = scriptedProvider({}, { strict: true });
      test("host", () => new DecisionClient({ provider }).ask("Surprise.", { state: "x" }));`;
    const run = spawnSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", host], {
      encoding: "utf8",
    });
    expect(run.stdout).toContain('The script has no answer to "Surprise."');
    expect(run.status).toBe(1);
  });
});

describe("the contract", () => {
  const create = () =>
    scriptedProvider()
      .when(() => true, 0.7)
      .when(/./, (question) => {
        if (question.kind === "score") return question.levels[0];
        return question.kind === "choice" ? question.options[0]?.name : undefined;
      });
  for (const { name, run } of providerContract(create)) test(name, run);
});
