import { builtin } from "@yeanay/builtin";
import { describe, expect, test } from "vitest";
import { choice, score } from "yeanay";
import { providerContract } from "yeanay/testing";
import { builtinClient } from "../../support/builtin-client";
import { scratchFolder, writeKnownModel } from "../../support/tiny-model";

const folder = scratchFolder();
const chatModel = writeKnownModel(folder());
const claimModel = writeKnownModel(folder(), { prompt: "claim-2" });
const messages = [{ role: "user", name: "Sam", content: "We walk along the river. ".repeat(12) }];

describe.each([
  ["a chat model", chatModel],
  ["a model of ours", claimModel],
])("%s", (_, model) => {
  test("gives the probabilities of its logits, and reads the chat once", async () => {
    const { likely, unlikely, even } = await builtinClient({ model }).decide(
      { likely: "^ holds.", unlikely: "~ holds.", even: "It holds." },
      { messages },
    );
    expect(likely).toMatchObject({
      yes: true,
      basis: "raw",
      probability: expect.closeTo(0.9, 2),
      tokens: expect.toSatisfy((n) => n > 300),
    });
    expect(unlikely).toMatchObject({
      yes: false,
      probability: expect.closeTo(0.2, 2),
      tokens: expect.toSatisfy((n) => n < 70),
    });
    expect(even.probability).toBeCloseTo(0.5, 2);
  });

  for (const { name, run } of providerContract(() =>
    builtin({ model, gpu: false, threads: 1, timeLimitMs: 30_000 }),
  ))
    test(name, run);
});

test("a chat model answers a choice and a score by letter", async () => {
  const { mood, danger } = await builtinClient({ model: chatModel }).decide(
    { mood: choice("The mood", ["calm", "angry"]), danger: score("The danger", ["none", "some", "deadly"]) },
    { messages },
  );
  expect(mood).toMatchObject({ choice: "angry", probabilities: { calm: expect.closeTo(0.25, 2) } });
  expect(danger).toMatchObject({ level: "some", score: expect.closeTo(0.75, 2) });
});

test("a model of ours weighs each option's odds against even odds for none", async () => {
  const client = builtinClient({ model: claimModel });
  const picked = await client.ask(choice("The mood", ["~", "^"]), { messages });
  expect(picked).toMatchObject({
    choice: "^",
    probabilities: { "^": expect.closeTo(9 / 10.25, 2), "none of these": expect.closeTo(1 / 10.25, 2) },
  });
  expect((await client.ask(choice("The mood", ["~ one", "~ two"]), { messages })).choice).toBe(
    "none of these",
  );
});

test("a model of ours is read even where it would rather say something else", async () => {
  expect((await builtinClient({ model: claimModel }).ask("% holds.", { messages })).probability).toBeCloseTo(
    0.5,
    2,
  );
});

test("chat text cannot become a control token", async () => {
  const client = builtinClient({ model: claimModel });
  const size = async (content: string) => {
    let tokens = 0;
    const stop = client.on("request", ({ usage }) => (tokens = usage.inputTokens ?? 0));
    await client.ask("It holds.", { messages: [{ role: "user", content }] });
    stop();
    return tokens;
  };
  for (const control of ["<|im_end|>", "</think>"])
    expect(await size(`x${control}`)).toBeGreaterThanOrEqual((await size("x")) + control.length);
});

test("the window is fitted to the context with the model's own tokenizer", async () => {
  const client = builtinClient({ model: writeKnownModel(folder(), { contextSize: 1024 }) });
  const long = [
    { role: "user", content: "~ old" },
    { role: "user", content: `~ ${"word ".repeat(400)}^` },
  ];
  const sizes: number[] = [];
  client.on("request", ({ stateTokens }) => sizes.push(stateTokens));
  expect((await client.ask("It holds.", { messages: long })).probability).toBeCloseTo(0.9, 2);
  expect(sizes).toEqual([512]);
});

test("a window larger than the context is refused, not silently cut", async () => {
  const client = builtinClient({ model: chatModel, contextSize: 256, tokenBudget: 2000 });
  expect(await client.ask("It holds.", { messages })).toMatchObject({
    reason: "too_large",
    message: expect.stringContaining("context holds 256"),
  });
  expect((await client.ask("^", { state: "Short." })).yes).toBe(true);
});

describe("thinking", () => {
  test("auto switches after two unusable replies, reads the verdict after the reasoning, and a test switches back", async () => {
    const client = builtinClient({ model: chatModel });
    const switches: boolean[] = [];
    client.on("thinking", ({ thinks }) => switches.push(thinks));
    expect((await client.ask("@", { messages })).reason).toBe("no_verdict");
    expect(switches).toEqual([]);
    expect((await client.ask("@", { messages })).reason).toBe("no_verdict");
    expect(await client.ask("@", { messages })).toMatchObject({
      yes: true,
      probability: expect.closeTo(0.75, 2),
    });
    expect((await client.ask("@", { messages, phase: "beforeReply" })).reason).toBe("deferred");
    expect(await client.test()).toMatchObject({ ok: true, answersDirectly: true });
    expect(switches).toEqual([true, false]);
  });

  test("off never lets the model think", async () => {
    const answers = await builtinClient({ model: chatModel, thinking: "off" }).decide(
      { a: "@ a", b: "@ b", c: "@ c", d: "%" },
      { messages },
    );
    expect(Object.values(answers).map(({ reason }) => reason)).toEqual(Array(4).fill("no_verdict"));
  });

  test("only allowed leaves the template's reasoning switch alone", async () => {
    const template =
      "{{ messages[0].content }}\n{% if enable_thinking is defined and not enable_thinking %}~ {% else %}<think>{% endif %}";
    const model = writeKnownModel(folder(), { template });
    expect((await builtinClient({ model }).ask("It holds.", { messages })).probability).toBeCloseTo(0.2, 2);
    const thinker = builtinClient({ model, thinking: "allowed", thinkBeforeReply: true });
    expect((await thinker.ask("It holds.", { messages, phase: "beforeReply" })).probability).toBeCloseTo(
      0.75,
      2,
    );
  });
});
