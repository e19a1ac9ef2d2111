import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { chain, choice, DecisionClient, type Provider, score, yesNo } from "yeanay";
import { defineProvider, type ProviderDefinition, ProviderError, type State } from "yeanay/provider";
import { recordProvider, replayProvider, scriptedProvider } from "yeanay/testing";

const messages = [
  { role: "assistant", name: "Mira", content: "Bandits block the bridge." },
  { role: "user", name: "Sam", content: "I draw my sword and charge at them." },
];
const questions = {
  fight: "A fight starts in the latest message.",
  price: "Someone asks about a price in the latest message.",
  scene: choice("The kind of scene in the latest message", { combat: "weapons are out", shopping: null }),
  danger: score("The danger that Sam is in", ["none", "some", "deadly"]),
};

async function decide(provider: Provider) {
  const answers = await new DecisionClient({ provider }).decide(questions, { messages });
  return Object.values(answers).map((answer) => ({ ...answer, timeMs: 0 }));
}

const lengthOf = (state: State) => (state.kind === "chat" ? state.messages.length : 0);

function model(overrides: Partial<ProviderDefinition> = {}, options = {}) {
  const answer: ProviderDefinition["answer"] = ({ questions, state, settle }) => {
    settle(1, { reason: "no_verdict", message: "Neither." });
    const reading = { probability: lengthOf(state) / 5, probabilities: { combat: 2, some: 1, deadly: 2 } };
    return questions.map((_, index) => (index === 1 ? undefined : reading));
  };
  return defineProvider({ id: "real", answer, ...overrides }, options);
}

const refusing = model({
  answer(request) {
    if (lengthOf(request.state) > 1) throw new ProviderError("too_large", "Less.", { tokenBudget: 35 });
    return model().answer(request);
  },
});

test.each([
  ["a plain provider", model()],
  [
    "a threshold and a profile",
    model({}, { threshold: 0.2, profile: { version: 1, yesNo: { scale: 2, bias: 1 } } }),
  ],
  ["a tokenizer that cuts the window", model({ countTokens: (state) => lengthOf(state) * 3_000 })],
  ["a server that asks for a smaller window", refusing],
])("a replay gives the answers of %s", async (_, real) => {
  const recorder = recordProvider(real);
  const live = await decide(recorder);
  expect(live[0]?.status).toBe("answered");
  expect(live).toEqual(await decide(real));
  expect(await decide(replayProvider(JSON.stringify(recorder.recording())))).toEqual(live);
});

test("a recording holds no message, and serves another batch and threshold", async () => {
  const recorder = recordProvider(model());
  await decide(recorder);
  expect(JSON.stringify(recorder.recording())).not.toMatch(/sword|Bandits/);
  const client = new DecisionClient({ provider: replayProvider(recorder.recording()) });
  expect((await client.ask(yesNo(questions.fight, { threshold: 0.3 }), { messages })).yes).toBe(true);
});

test("a miss says whether the statement or the chat changed", async () => {
  const recorder = recordProvider(model());
  await decide(recorder);
  const strict = vi.fn();
  const provider = replayProvider(recorder.recording(), { strict });
  await new DecisionClient({ provider }).decide(
    { a: questions.fight, b: "New." },
    { messages: messages.slice(1) },
  );
  expect(strict).toHaveBeenCalledTimes(2);
  expect(() => provider.verify()).toThrow(/recorded with other messages.*\n"New." is not in the recording/);
});

test("wrong input throws at once", () => {
  expect(() => replayProvider({ version: 2 })).toThrow("a later yeanay");
  expect(() => replayProvider("answers.json")).toThrow("not its path");
  const both = chain([scriptedProvider(), model()]);
  expect(() => recordProvider(both as never)).toThrow("Record each provider");
});

test("a recording of version 1, made with the built-in model, still replays", async () => {
  const provider = replayProvider(readFileSync("test/fixtures/recording-v1.json", "utf8"));
  expect(await decide(provider)).toMatchObject([
    { provider: "builtin", yes: true },
    { yes: false, status: "answered" },
    { choice: "combat" },
    { status: "answered" },
  ]);
});
