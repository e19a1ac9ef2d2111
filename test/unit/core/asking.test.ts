import { expect, expectTypeOf, test, vi } from "vitest";
import { choice, type DebugEntry, DecisionClient, score, YeanayError, yesNo } from "yeanay";
import { defineProvider, ProviderError, type Reading } from "yeanay/provider";
import { echoProvider } from "../../support/providers";

const messages = [{ role: "user", content: "My secret is zebra." }];
const clientOn = (answer: Parameters<typeof defineProvider>[0]["answer"]) =>
  new DecisionClient({ provider: echoProvider({ answer }) });

test("without a provider, every question gets its fallback", async () => {
  const client = new DecisionClient();
  const { plain, eager, mood } = await client.decide(
    { plain: "A.", eager: yesNo("B.", { fallback: true }), mood: choice("Mood", ["sad"]) },
    { messages },
  );
  expect([plain.yes, eager.yes, mood.choice, plain.reason]).toEqual([false, true, undefined, "no_provider"]);
  expect([(await client.ready()).reason, (await client.test()).reason]).toEqual([
    "no_provider",
    "no_provider",
  ]);
});

test("the threshold is the question's, else the call's, else the client's, else the provider's; reaching it is a yes", async () => {
  const provider = echoProvider({ settings: { threshold: 0.1 } });
  expect(await new DecisionClient({ provider }).ask("0.1", { messages })).toMatchObject({
    yes: true,
    threshold: 0.1,
    basis: "raw",
    provider: "echo",
  });
  const client = new DecisionClient({ provider, threshold: 0.2 });
  expect(await client.ask("0.1", { messages, threshold: undefined })).toMatchObject({
    yes: false,
    threshold: 0.2,
  });
  expect((await client.ask("0.1", { messages, threshold: 0.3 })).threshold).toBe(0.3);
  expect((await client.ask(yesNo("0.1", { threshold: 0 }), { messages, threshold: 0.3 })).threshold).toBe(0);
});

test("choices and scores are normalised, and typed by their options", async () => {
  const client = clientOn((): Reading[] => [
    { probabilities: { angry: 0.33, sad: 0.66, other: 5 } },
    { probabilities: { support: 1 } },
    { probabilities: { some: 1, deadly: 3 } },
  ]);
  const { mood, route, danger } = await client.decide(
    {
      mood: choice("Mood", ["angry", "sad"]),
      route: choice("Team", { billing: "refunds", support: null }, { allowNone: false }),
      danger: score("Danger", ["none", "some", "deadly"]),
    },
    { messages },
  );
  expectTypeOf(mood.choice).toEqualTypeOf<"angry" | "sad" | "none of these" | undefined>();
  expectTypeOf(route.choice).toEqualTypeOf<"billing" | "support" | undefined>();
  expect(mood).toMatchObject({
    choice: "sad",
    probabilities: { angry: expect.closeTo(1 / 3), "none of these": 0 },
  });
  expect(route.probabilities).toEqual({ billing: 0, support: 1 });
  expect(danger).toMatchObject({ score: 1.75, level: "deadly" });
});

test("names are filled in for the model, and options come back as written", async () => {
  const provider = echoProvider({ answer: () => [{ probabilities: { "$& Mira": 1 } }] });
  const answer = await new DecisionClient({ provider }).ask(
    choice("Who {{ USER }} means", ["<<char>>", "nobody"]),
    { messages, char: "$& Mira", user: "{{char}}" },
  );
  expect(provider.requests[0]?.questions[0]?.text).toBe("Who {{char}} means");
  expect(answer.choice).toBe("<<char>>");
});

test("a profile calibrates, keeps the raw number, and moves the threshold to 0.5; a bare word is left alone", async () => {
  const profile = {
    version: 1,
    yesNo: { scale: 1, bias: Math.log(9) },
    choice: { scale: 1, noneBias: Math.log(4) },
  };
  const answer = () => [
    { probability: 0.1 },
    { probability: 0, binary: true },
    { probabilities: { a: 2, "none of these": 1 } },
  ];
  const provider = defineProvider({ id: "p", settings: { threshold: 0.1 }, answer }, { profile });
  const { soft, hard, pick } = await new DecisionClient({ provider }).decide(
    { soft: "A.", hard: "B.", pick: choice("C", ["a"]) },
    { messages },
  );
  expect(soft).toMatchObject({
    basis: "calibrated",
    probability: expect.closeTo(0.5),
    rawProbability: 0.1,
    threshold: 0.5,
  });
  expect(hard).toMatchObject({ basis: "binary", probability: 0 });
  expect(pick).toMatchObject({ choice: "none of these", rawProbabilities: { a: expect.closeTo(2 / 3) } });
});

test("unusable numbers lose only their own question", async () => {
  const client = clientOn(() => [
    { probability: Number.NaN },
    { probability: 1.2 },
    undefined,
    { probabilities: { a: 0 } },
    { probability: 1 },
  ]);
  const answers = await client.decide(
    { a: "A.", b: "B.", c: "C.", d: choice("D", ["a"]), e: "E." },
    { messages },
  );
  expect(Object.values(answers).map(({ reason }) => reason)).toEqual([
    ...Array(4).fill("invalid_response"),
    undefined,
  ]);
});

test("a provider's own exception reaches debug alone, and throwing listeners change nothing", async () => {
  const entries: DebugEntry[] = [];
  const events: unknown[] = [];
  const provider = echoProvider({
    answer: ({ settle, state }) => {
      settle(0, { probability: 1 });
      throw new Error(JSON.stringify(state));
    },
  });
  const client = new DecisionClient({ provider, debug: (entry) => entries.push(entry) });
  client.on("answer", () => Promise.reject(new Error("listener")));
  client.on("request", () => JSON.parse("{"));
  for (const name of ["answer", "request"] as const) client.on(name, (event) => events.push(event));
  const { kept, lost } = await client.decide({ kept: "A.", lost: "B." }, { messages });
  expect([kept.yes, lost.reason, events.length]).toEqual([true, "server_error", 3]);
  expect(JSON.stringify([lost, events])).not.toContain("zebra");
  expect(entries.map(({ type }) => type)).toEqual(["request", "error", "answer", "answer"]);
});

test("a state is any text or JSON, and one past the budget is refused", async () => {
  const provider = echoProvider({ settings: { tokenBudget: 20 } });
  const client = new DecisionClient({ provider });
  await client.ask("1", { state: { ratio: Number.NaN, half: "\ud83d" } });
  expect(provider.requests[0]?.state).toEqual({ kind: "data", value: { ratio: "NaN", half: "\ufffd" } });
  expect((await client.ask("1", { state: "x".repeat(81) })).reason).toBe("too_large");
});

test("providers are registered, switched, overridden by the call, described and removed", async () => {
  const dispose = vi.fn();
  const check = () => Promise.reject(new ProviderError("unauthorized", "No key."));
  const client = new DecisionClient({ provider: echoProvider() }).register(
    echoProvider({ id: "paid", settings: { billed: true }, check, dispose }),
  );
  const changes: unknown[] = [];
  client.on("provider", ({ provider }) => changes.push(provider));
  const who = async (options = {}) => (await client.ask("1", { messages, ...options })).provider;
  expect([
    await who(),
    await who({ provider: "paid" }),
    await who({ provider: echoProvider({ id: "own" }) }),
    await who({ provider: null }),
  ]).toEqual(["echo", "paid", "own", undefined]);
  client.use("paid");
  expect(await client.providers()).toMatchObject([
    { id: "echo", available: true, active: false, threshold: 0.5, billed: false },
    { id: "paid", available: false, reason: "unauthorized", active: true, billed: true },
  ]);
  await client.unregister("paid");
  expect([await who(), changes, dispose.mock.calls.length]).toEqual([undefined, ["paid", null], 1]);
});

const client = new DecisionClient({ provider: echoProvider() });
test.each([
  ["threshold", () => client.ask("A.", { messages, threshold: 2 })],
  ["treshold", () => client.ask("A.", { messages, treshold: 0.2 } as never)],
  ["messages", () => client.ask("A.", {} as never)],
  ["messages[0]", () => client.ask("A.", { messages: [{ content: "x" }] as never })],
  ["state", () => client.ask("A.", { state: null })],
  ["blank", () => client.decide({ blank: " " }, { messages })],
  ["provider", () => client.use("absent")],
  ["provider", () => new DecisionClient({ provider: echoProvider as never })],
  ["id", () => client.register(echoProvider())],
  ["depth", () => new DecisionClient({ depth: 0 })],
  ["options", () => choice("A", ["x", "x"])],
  ["options", () => choice("A", [])],
  ["levels", () => score("A", ["low"])],
  ["timeLimitMs", () => defineProvider({ id: "p", answer: () => [] }, { timeLimitMs: 100 })],
  ["profile.version", () => defineProvider({ id: "p", answer: () => [] }, { profile: { version: 2 } })],
])("a wrong %s throws at once and is named", (option, act) => {
  expect(act).toThrow(`"${option}"`);
  expect(act).toThrow(YeanayError);
});
