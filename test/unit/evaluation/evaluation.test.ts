import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DecisionClient } from "yeanay";
import { calibrate, evaluate, type LabelledCase, parseCases, rescore } from "yeanay/evaluation";
import { logOdds, sigmoid } from "yeanay/internal";
import { defineProvider } from "yeanay/provider";
import { echoProvider } from "../../support/providers";

const messages = [{ role: "user", content: "Hello." }];
const echoed = (probability: number | string, expected: boolean, task?: string): LabelledCase => ({
  messages,
  statement: `${probability}`,
  expected,
  task,
});
const run = (cases: LabelledCase[], provider = echoProvider()) =>
  evaluate(new DecisionClient({ provider }), cases);

test("reports accuracy, Brier score and calibration error, by task too, with the worst misses first", async () => {
  const report = await run([
    echoed(0.9, true, "a"),
    echoed(0.9, false, "a"),
    echoed(0.2, false, "b"),
    echoed(0.4, true, "b"),
    echoed("none", false, "b"),
  ]);
  expect(report).toMatchObject({
    cases: 5,
    accuracy: { value: 0.4, low: expect.closeTo(0.118, 3), high: expect.closeTo(0.769, 3) },
    brier: { value: expect.closeTo((0.01 + 0.81 + 0.04 + 0.36) / 4, 6) },
    calibrationError: { value: expect.closeTo((2 * 0.4 + 0.2 + 0.6) / 4, 6) },
    unanswered: { invalid_response: 1 },
    tasks: { a: { cases: 2, accuracy: { value: 0.5 } }, b: { cases: 3 } },
  });
  expect(report.worstMisses.map((miss) => miss.case.statement)).toEqual(["0.9", "0.4"]);
});

describe("calibrate", () => {
  /** A model like Open-Jev: its even chance lies at 0.1, and it is twice too sure. */
  const skewed = [0.1, 0.3, 0.5, 0.7, 0.9].flatMap((truth) =>
    Array.from({ length: 40 }, (_, index) =>
      echoed(sigmoid(2 * logOdds(truth) + logOdds(0.1)), index < truth * 40),
    ),
  );

  test("recovers a known skew, and a provider with the profile answers as rescore() foretold", async () => {
    const raw = await run(skewed);
    const profile = JSON.parse(JSON.stringify(calibrate(raw, { model: "skewed" })));
    expect(profile).toEqual({
      version: 1,
      model: "skewed",
      yesNo: { scale: expect.closeTo(0.5, 2), bias: expect.closeTo(Math.log(3), 1) },
    });
    const calibrated = await run(skewed, echoProvider({ settings: { threshold: 0.1, profile } }));
    expect(raw.calibrationError?.value).toBeGreaterThan(0.1);
    expect(calibrated.calibrationError?.value).toBeLessThan(0.01);
    expect(rescore(raw, profile).brier).toEqual(calibrated.brier);
    expect(calibrate(calibrated).yesNo).toEqual(profile.yesNo);
  });

  test("corrects a model that shies from none of these", async () => {
    const provider = echoProvider({
      answer: ({ questions: [question] }) => [
        { probabilities: { a: 1, "none of these": Number(question?.text) } },
      ],
    });
    const cases = Array.from({ length: 40 }, (_, index) => ({
      messages,
      options: ["a"],
      ...(index % 2 ? { statement: "0.5", expected: "none of these" } : { statement: "0.05", expected: "a" }),
    }));
    const raw = await run(cases, provider);
    expect([raw.accuracy.value, rescore(raw, calibrate(raw)).accuracy.value]).toEqual([0.5, 1]);
  });

  test("corrects a model that shuns the first option, but learns nothing from cases that always list the answer first", async () => {
    // The statement names the right option, which the model likes twice as much; the first gets a third of its due.
    const provider = echoProvider({
      answer: ({ questions: [question] }) => [
        { probabilities: { a: (question?.text === "a" ? 2 : 1) / 3, b: question?.text === "b" ? 2 : 1 } },
      ],
    });
    const cases = (names: string[]) =>
      Array.from({ length: 40 }, (_, at) => names[at % names.length] as string).map((name) => ({
        messages,
        options: ["a", "b"],
        statement: name,
        expected: name,
      }));
    const raw = await run(cases(["a", "b"]), provider);
    expect([raw.accuracy.value, rescore(raw, calibrate(raw)).accuracy.value]).toEqual([0.5, 1]);
    expect(calibrate(await run(cases(["a"]), provider)).choice).not.toHaveProperty("firstBias");
  });

  test("flattens a model that is worse than chance, and never reverses it", async () => {
    const { yesNo } = calibrate(
      await run(Array.from({ length: 40 }, (_, index) => echoed(index % 2 ? 0.9 : 0.1, index % 2 === 0))),
    );
    expect(yesNo).toEqual({ scale: 0.01, bias: expect.closeTo(0) });
  });

  test.each([
    [skewed.slice(0, 10), "Too few cases"],
    [skewed.filter(({ expected }) => expected), "needs both labels"],
  ])("refuses what cannot be fitted", async (cases, words) => {
    const evaluation = await run(cases);
    expect(() => calibrate(evaluation)).toThrow(words);
  });

  test("a stored profile of version 1 keeps its meaning", async () => {
    const profile = JSON.parse(readFileSync("test/fixtures/profile-v1.json", "utf8"));
    const provider = defineProvider({ id: "p", answer: () => [{ probability: 0.9 }] }, { profile });
    expect((await new DecisionClient({ provider }).ask("A.", { messages })).probability).toBeCloseTo(
      sigmoid(Math.log(3) + 0.25),
      6,
    );
  });
});

describe("parseCases", () => {
  const line = (fields: object) => JSON.stringify({ messages, statement: "A.", expected: true, ...fields });

  test("reads files as people save them", () => {
    const clean = parseCases(`${line({})}\n${line({ options: ["Calm"], expected: "none of these" })}`);
    const lines = [
      line({ expected: "TRUE", options: null, note: 1 }),
      line({ options: ["Calm"], expected: " None of these" }),
    ];
    expect(parseCases(`\ufeff${lines.join("\r\n\r\n")}\r\n`)).toEqual(clean);
    expect(parseCases(`\ufeff[${lines.join(",\n")}]`)).toEqual(clean);
  });

  test.each([
    ["{oops", "Line 2 is not valid JSON"],
    [line({ statement: undefined }), 'Line 2: "statement"'],
    [line({ messages: [{ content: "x" }] }), 'Line 2: "messages[0]": it needs a role'],
    [line({ expected: "perhaps" }), "true or false"],
    [line({ options: ["a"], expected: "b" }), 'one of "options"'],
  ])("names the place and cause of a bad case", (bad, words) => {
    expect(() => parseCases(`${line({})}\n${bad}`)).toThrow(words);
  });
});
