import { expect, test } from "vitest";
import { chain, DecisionClient } from "yeanay";
import { ProviderError } from "yeanay/provider";
import { echoProvider } from "../../support/providers";

const state = "Text.";
const QUESTIONS = { sure: "0.95", close: "0.55", lost: "no number" };
const hosted = () =>
  echoProvider({
    id: "hosted",
    settings: { threshold: 0.1, billed: true },
    answer: ({ questions }) => questions.map(() => ({ probability: 0.2 })),
  });
const who = (answers: Record<string, { provider?: string }>) =>
  Object.values(answers).map(({ provider }) => provider);

test("the next provider gets what went unanswered, and keeps its own threshold", async () => {
  const answers = await new DecisionClient({ provider: chain([echoProvider(), hosted()]) }).decide(
    QUESTIONS,
    { state },
  );
  expect(who(answers)).toEqual(["echo", "echo", "hosted"]);
  expect(answers.lost).toMatchObject({ yes: true, threshold: 0.1 });
});

test("with a margin it also gets close calls, and nothing if all are settled", async () => {
  const next = hosted();
  const client = new DecisionClient({ provider: chain([echoProvider(), next], { margin: 0.1 }) });
  await client.ask("0.95", { state });
  expect(next.requests).toEqual([]);
  expect(who(await client.decide(QUESTIONS, { state }))).toEqual(["echo", "hosted", "hosted"]);
  expect(await client.providers()).toMatchObject([{ id: "chain", available: true, billed: true }]);
});

test("a close call stands if the next provider fails, and test() shows the failing link", async () => {
  const down = echoProvider({
    id: "down",
    answer: () => Promise.reject(new ProviderError("unauthorized", "No key.")),
  });
  const local = echoProvider({ answer: () => [{ probability: 0.55 }] });
  const client = new DecisionClient({ provider: chain([local, down], { margin: 0.1 }) });
  expect(await client.ask("A.", { state })).toMatchObject({ provider: "echo", yes: true });
  expect(await client.test()).toMatchObject({ ok: false, provider: "down", reason: "unauthorized" });
});
