import { describe, expect, expectTypeOf, test } from "vitest";
import { choice, DecisionClient, multiChoice, score, yesNo } from "yeanay";
import { calibrate, evaluate, parseCases, rescore } from "yeanay/evaluation";
import { readByOption } from "yeanay/provider";
import { recordProvider, replayProvider, scriptedProvider } from "yeanay/testing";
import { claimsOfStatement, probabilityOfStatement } from "../../../providers/builtin/src/claim";

const call = { messages: [{ role: "user", content: "Hello." }], user: "Sam" };
const clientOf = (...script: Parameters<typeof scriptedProvider>) =>
  new DecisionClient({ provider: scriptedProvider(...script) });
const TOOLS = { mail: "sends {{user}}'s mail", weather: "forecasts", music: null };

describe("multiChoice", () => {
  test("gives each option that passes, likeliest first, in one request", async () => {
    const provider = scriptedProvider({
      Tools: { probabilities: { mail: 0.6, weather: 0.9, music: 0.4 } },
      "A.": true,
    });
    const { tools, low, one, other } = await new DecisionClient({ provider }).decide(
      {
        tools: multiChoice("Tools", TOOLS),
        other: "A.",
        low: multiChoice("Tools", TOOLS, { threshold: 0.3 }),
        one: multiChoice("Tools", TOOLS, { max: 1 }),
      },
      call,
    );
    expectTypeOf(tools.choices).toEqualTypeOf<("mail" | "weather" | "music")[]>();
    expect([tools.choices, low.choices, one.choices, other.yes]).toEqual([
      ["weather", "mail"],
      ["weather", "mail", "music"],
      ["weather"],
      true,
    ]);
    expect(provider.calls).toHaveLength(1);
    expect(provider.asked[0]).toBe("Tools: mail (sends Sam's mail).");
  });

  test("keeps what was answered, and falls back for the rest", async () => {
    const question = multiChoice("Tools", TOOLS, { fallback: ["music", "weather"] });
    const provider = scriptedProvider({ Tools: { choices: ["mail"] } }).when(/music/, { reason: "timeout" });
    expect(await new DecisionClient({ provider }).ask(question, call)).toMatchObject({
      status: "unanswered",
      reason: "timeout",
      choices: ["mail", "music"],
    });
    expect((await new DecisionClient().ask(question, call)).choices).toEqual(["weather", "music"]);
  });
});

describe("choice", () => {
  const unsure = { Team: { probabilities: { billing: 0.5, tech: 0.4, "none of these": 0.1 } } };
  test("falls back when it is unsure or unanswered", async () => {
    const question = choice("Team", ["billing", "tech"], { minProbability: 0.6, fallback: "person" });
    const answer = await clientOf(unsure).ask(question, call);
    expectTypeOf(answer.choice).toEqualTypeOf<"billing" | "tech" | "none of these" | "person" | undefined>();
    expect(answer).toMatchObject({ choice: "person", unsure: true });
    expect(await new DecisionClient().ask(question, call)).toMatchObject({
      status: "unanswered",
      choice: "person",
    });
    expect((await clientOf({ Team: "tech" }).ask(question, call)).choice).toBe("tech");
    expect(
      (await clientOf(unsure).ask(choice("Team", ["billing", "tech"], { minProbability: 0.6 }), call)).choice,
    ).toBe("none of these");
    expect(() => choice("Team", ["a", "b"], { minProbability: 0.6, allowNone: false })).toThrow('"fallback"');
  });

  test("with one possible answer asks nothing", async () => {
    const provider = scriptedProvider();
    expect(
      await new DecisionClient({ provider }).ask(choice("Team", ["only"], { allowNone: false }), call),
    ).toMatchObject({ choice: "only", probabilities: { only: 1 } });
    expect(provider.calls).toEqual([]);
  });

  test('"none of these" does not fade as unlikely options are added', async () => {
    const none = async (count: number) =>
      (
        await readByOption(
          choice(
            "Tool",
            Array.from({ length: count }, (_, at) => `t${at}`),
          ),
          async () => -3,
        )
      ).probabilities?.["none of these"] as number;
    for (const count of [20, 50, 250])
      expect(await none(count)).toBeGreaterThanOrEqual((await none(8)) - 1e-9);
  });
});

test("criteria and described levels reach the provider, and tell recordings apart", async () => {
  const questions = (text: string) => ({
    urgent: yesNo("It is urgent.", { criteria: { true: text } }),
    level: score("Urgency", { low: null, high: text }),
  });
  const provider = scriptedProvider({ "It is urgent.": true, Urgency: "high" });
  const recorder = recordProvider(provider);
  expect(
    (await new DecisionClient({ provider: recorder }).decide(questions("{{user}} waits"), call)).level.level,
  ).toBe("high");
  expect(provider.calls[0]?.questions).toMatchObject([
    { criteria: { true: "Sam waits" } },
    { descriptions: ["", "Sam waits"] },
  ]);
  const replay = new DecisionClient({ provider: replayProvider(recorder.recording(), { strict: false }) });
  const statuses = async (text: string) =>
    Object.values(await replay.decide(questions(text), call)).map(({ status }) => status);
  expect([await statuses("{{user}} waits"), await statuses("other")]).toEqual([
    ["answered", "answered"],
    ["unanswered", "unanswered"],
  ]);
});

test("the built-in models judge what makes a statement false apart from it", () => {
  expect(
    claimsOfStatement(yesNo("It is urgent.", { criteria: { true: "An outage", false: "A wish" } })),
  ).toEqual(["It is urgent (An outage).", "A wish"]);
  expect([probabilityOfStatement([1, -4]) > 0.5, probabilityOfStatement([1, 4]) > 0.5]).toEqual([
    true,
    false,
  ]);
});

describe("labelled cases", () => {
  const messages = call.messages;
  test("may be of every kind", async () => {
    const provider = scriptedProvider({ Tools: { choices: ["mail"] }, Level: "high", Team: "a", "A.": 0.9 });
    const cases = [
      { messages, facts: { call: "rm" }, statement: "A.", criteria: { true: "B" }, expected: true },
      { state: { total: 3 }, statement: "Team", options: { a: "first", b: null }, expected: "A" },
      { messages, statement: "Tools", options: TOOLS, expected: ["Mail"] },
      { messages, statement: "Tools", options: TOOLS, expected: [] },
      { messages, statement: "Level", levels: { low: "calm", high: "wild" }, expected: "high" },
    ];
    const evaluation = await evaluate(new DecisionClient({ provider }), cases);
    expect(evaluation.accuracy.value).toBe(0.8);
    expect(provider.calls.slice(0, 2).map(({ state }) => state)).toMatchObject([
      { facts: { call: "rm" } },
      { value: { total: 3 } },
    ]);
    expect(rescore(evaluation, { version: 1 }).accuracy.value).toBe(0.8);
  });

  test("keep a limit on the choices, facts in a Map, and the model's own odds behind a fallback", async () => {
    const provider = scriptedProvider({
      Tools: { probabilities: { mail: 0.9, weather: 0.6, music: 0 } },
      Team: { probabilities: { a: 0.55, b: 0.45 } },
    });
    const client = new DecisionClient({ provider });
    const many = {
      messages,
      facts: new Map([["a", 1]]),
      statement: "Tools",
      options: TOOLS,
      max: 1,
      expected: ["mail"],
    };
    expect((await evaluate(client, [many])).accuracy.value).toBe(1);
    expect(provider.calls[0]?.state).toMatchObject({ facts: { a: 1 } });
    const unsure = {
      messages,
      statement: "Team",
      options: ["a", "b"],
      minProbability: 0.6,
      fallback: "person",
      expected: "person",
    };
    const { accuracy, reliability } = await evaluate(client, [unsure]);
    expect([accuracy.value, reliability[0]?.stated]).toEqual([1, expect.closeTo(0.55)]);
  });

  test("of multiple choices calibrate as statements", async () => {
    const client = clientOf({ Tools: { probabilities: { mail: 0.4, weather: 0.05, music: 0.05 } } });
    const evaluation = await evaluate(
      client,
      Array(12).fill({ messages, statement: "Tools", options: TOOLS, expected: ["mail"] }),
    );
    expect([evaluation.accuracy.value, rescore(evaluation, calibrate(evaluation)).accuracy.value]).toEqual([
      0, 1,
    ]);
  });

  test.each([
    'text,statement,options,expected\n"Hi, ""you""\nthere",A.,,TRUE\nBye,Team,a|b,B\n',
    '\uFEFFsep=;\r\n Message ;Statement;Options;Expected\r\n"Hi, ""you""\r\nthere";A.;;yes\r\n;;;\r\nBye;Team;"[""a"",""b""]";b',
    'text\tstatement\toptions\tlabel\n"Hi, ""you""\nthere"\tA.\t\t1\nBye\tTeam\ta | b\tb',
  ])("are read from CSV, case %#", (csv) => {
    expect(parseCases(Buffer.from(csv))).toEqual([
      { messages: [{ role: "user", content: 'Hi, "you"\nthere' }], statement: "A.", expected: true },
      { messages: [{ role: "user", content: "Bye" }], statement: "Team", options: ["a", "b"], expected: "b" },
    ]);
  });

  test.each([
    ["text,statement,expected\nHi, you,A.,true", "Row 2 has more cells"],
    ['text,statement,expected\n"Hi,A.,true', "not closed"],
    ["a,b\n1,2", '"statement" and "expected"'],
    [
      [
        {
          messages: [
            { role: " System ", content: "Hi" },
            { role: "user", content: " " },
          ],
          statement: "A.",
          expected: true,
        },
      ],
      "no text",
    ],
  ])("are refused with the cause, case %#", (file, cause) => {
    expect(() => parseCases(file)).toThrow(cause);
  });
});
