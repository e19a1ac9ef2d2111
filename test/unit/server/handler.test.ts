import { openai } from "@yeanay/openai";
import { systemOne } from "@yeanay/systemone";
import { describe, expect, test } from "vitest";
import { choice, DecisionClient, score } from "yeanay";
import { createHandler, type HandlerOptions } from "yeanay/server";
import { scriptedProvider } from "yeanay/testing";

const SCRIPT = {
  "A.": 0.8,
  Mood: { probabilities: { calm: 0.8, sad: 0.2 } },
  Risk: { probabilities: { low: 0.8, mid: 0.1, high: 0.1 } },
};
const BODY = { state: "Hello.", questions: { a: { type: "noul", instructions: "A." } } };

function serve(options: HandlerOptions = {}, provider = scriptedProvider(SCRIPT)) {
  const handler = createHandler(new DecisionClient({ provider }), options);
  const post = (
    body: unknown = BODY,
    headers: Record<string, string> = {},
    url = "http://localhost/v1/systemone",
  ) =>
    handler(
      new Request(url, {
        method: "POST",
        headers,
        body: typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
      }),
    );
  return { handler, post, provider };
}

test("answers in System One's shape", async () => {
  const questions = {
    ...BODY.questions,
    mood: { type: "choice", instructions: "Mood", criteria: { calm: null, sad: "low" } },
    risk: { type: "score", instructions: "Risk", criteria: ["low", "mid", "high"] },
  };
  expect(await (await serve().post({ ...BODY, questions })).json()).toMatchObject({
    model: "scripted",
    answers: {
      a: { type: "noul", noul: 0.8 },
      mood: { type: "choice", choice: "calm", confidence: expect.closeTo(0.6) },
      risk: {
        score: expect.closeTo(0.3),
        confidence: expect.closeTo(0.55),
        legend: { 2: "high" },
        probabilities: { 0: 0.8 },
      },
    },
  });
});

test.each([systemOne, openai])(
  "%o gets what the library would, and its chat is read as one",
  async (factory) => {
    const { handler, provider } = serve({ apiKey: ["old", "new"] });
    const fetch = (request: RequestInfo | URL) => handler(request as Request);
    const remote = new DecisionClient({
      provider: factory({ baseUrl: "https://decide.example", apiKey: "new", fetch }),
    });
    const messages = [{ role: "user", name: "Sam", content: "Hello." }];
    const answers = await remote.decide(
      { a: "A.", mood: choice("Mood", ["calm", "sad"]), risk: score("Risk", ["low", "mid", "high"]) },
      { messages, facts: { call: "ls" } },
    );
    expect([answers.a.probability, answers.mood.choice, answers.risk.level]).toEqual([0.8, "calm", "low"]);
    expect(provider.calls.at(-1)?.state).toEqual({ kind: "chat", messages, facts: { call: "ls" } });
  },
);

describe("refuses", () => {
  const key = { authorization: "Bearer k" };
  test.each([
    [{}, { origin: "https://page.example" }, 403],
    [{}, { origin: "null" }, 403],
    [{ allowedOrigins: ["https://Page.example/"] }, { origin: "https://page.example" }, 200],
    [{}, { host: "rebound.example" }, 403],
    [{}, { host: "localhost.rebound.example" }, 403],
    [{}, { host: "[::1]:8787" }, 200],
    [{ allowedHosts: ["decide.example"] }, { host: "Decide.example:80" }, 200],
    [{ apiKey: "k" }, {}, 401],
    [{ apiKey: "k" }, { authorization: "Bearer kk" }, 401],
    [{ apiKey: "k" }, { ...key, host: "any.example" }, 200],
    [{ apiKey: "k", allowedHosts: ["decide.example"] }, { ...key, host: "any.example" }, 403],
    [{ maxBodyBytes: 20 }, {}, 413],
    [{}, { "content-encoding": "br" }, 415],
  ])("with %j and %j: %i", async (options, headers, status) => {
    expect((await serve(options).post(BODY, headers)).status).toBe(status);
  });

  test.each([
    ["{", "not JSON"],
    [{ ...BODY, state: null }, '\\"state\\"'],
    [{ ...BODY, state: " " }, "empty_window"],
    [{ ...BODY, state: "secret ".repeat(9_000) }, "max_tokens_exceeded"],
    [{ ...BODY, images: ["x"] }, "pictures"],
    [{ ...BODY, questions: {} }, "1 to 400"],
    [{ ...BODY, questions: { b: { type: "box" } } }, "questions.b"],
    [{ ...BODY, questions: { c: { type: "choice", criteria: {} } } }, "questions.c"],
  ])("a bad body, and does not quote it, case %#", async (body, words) => {
    const response = await serve().post(body);
    const text = await response.text();
    expect([response.status, text]).toEqual([400, expect.stringContaining(words)]);
    expect(text).not.toContain("secret");
  });

  test("a blank key, which an unset variable gives", () => {
    expect(() => serve({ apiKey: "" })).toThrow('"apiKey"');
  });

  test("overload with 429, and takes requests again after it", async () => {
    const { post } = serve({ maxPending: 2 }, scriptedProvider(SCRIPT, { delayMs: 20 }));
    const responses = await Promise.all([post(), post(), post()]);
    expect(responses.map(({ status, headers }) => `${status} ${headers.get("retry-after")}`)).toEqual([
      "200 null",
      "200 null",
      "429 1",
    ]);
    expect((await post()).status).toBe(200);
  });
});

test("zstd is unpacked, within the limit", async () => {
  const block = (type: number, size: number, isLast: boolean) =>
    Buffer.from(Uint32Array.of((size << 3) | (type << 1) | Number(isLast)).buffer, 0, 3);
  const frame = (window: number, ...blocks: Buffer[]) =>
    Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, window << 3]), ...blocks]);
  const json = Buffer.from(JSON.stringify(BODY));
  const spaces = Array(40)
    .fill([block(1, 2 ** 17, false), Buffer.from(" ")])
    .flat();
  const bodies = [
    frame(11, block(0, json.length, true), json),
    frame(11, ...spaces, block(0, json.length, true), json),
    frame(20, block(0, json.length, true), json),
  ];
  const responses = await Promise.all(
    bodies.map((body) => serve().post(body, { "content-encoding": "zstd" })),
  );
  expect(responses.map(({ status }) => status)).toEqual([200, 413, 413]);
});

test("a failing model is the server's fault, and /health needs no key", async () => {
  const { post, handler } = serve({ apiKey: "k" }, scriptedProvider({ "A.": { reason: "unauthorized" } }));
  expect((await post(BODY, { authorization: "Bearer k" })).status).toBe(502);
  const health = new Request("http://10.0.0.5/health");
  expect([
    (await handler(health)).status,
    (await createHandler(new DecisionClient())(health)).status,
  ]).toEqual([200, 503]);
});
