import { gemini } from "@yeanay/gemini";
import { openai } from "@yeanay/openai";
import { openrouter } from "@yeanay/openrouter";
import { systemOne } from "@yeanay/systemone";
import { typesafe } from "@yeanay/typesafe";
import { expect, test } from "vitest";
import { DecisionClient, type Provider, yesNo } from "yeanay";
import { readConnections } from "yeanay/features";

const NOUL = { answers: { q0: { type: "noul", noul: 0.9 } } };
const QUESTION = yesNo("A.", { criteria: { true: "B", false: "C" } });

async function exchange(
  make: (options: { apiKey: string; fetch: typeof fetch }) => Provider,
  reply: unknown = NOUL,
  status = 200,
) {
  let sent = { url: "", headers: {}, body: {} };
  const fetch = async (input: RequestInfo | URL) => {
    const request = input as Request;
    sent = { url: request.url, headers: Object.fromEntries(request.headers), body: await request.json() };
    return Response.json(reply, { status });
  };
  const answer = await new DecisionClient({ provider: make({ apiKey: "k", fetch }) }).ask(QUESTION, {
    state: "Hi.",
  });
  return { ...sent, answer };
}

test("criteria go in their own field where the service has one", async () => {
  expect((await exchange(typesafe)).body).toMatchObject({
    questions: { q0: { instructions: "A.", criteria: { true: "B", false: "C" } } },
  });
  const own = await exchange((options) => systemOne({ ...options, baseUrl: "https://own.example" }));
  expect(own.body).toEqual({
    state: "Hi.",
    questions: { q0: { type: "noul", instructions: "A.\nTrue if: B\nFalse if: C" } },
  });
});

test("OpenAI may refuse one question", async () => {
  expect(await exchange(openai, { answers: [{ type: "refusal", name: "q0" }] })).toMatchObject({
    url: "https://api.openai.com/v1/decisions",
    answer: { reason: "no_verdict" },
  });
});

test("Gemini takes its key in its own header, and may block the input", async () => {
  const { headers, answer } = await exchange(gemini, { prompt_feedback: { block_reason: "SAFETY" } });
  expect(headers).toMatchObject({ "x-goog-api-key": "k" });
  expect(headers).not.toHaveProperty("authorization");
  expect(answer.reason).toBe("blocked");
});

test.each([
  ["https://nano-gpt.com", "/api/v1/systemone"],
  ["https://nano-gpt.com/api/v1/", "/api/v1/systemone"],
  ["https://nano-gpt.com/api/v1/decisions", "/api/v1/decisions"],
])("NanoGPT at %s", async (baseUrl, path) => {
  expect((await exchange((options) => systemOne({ ...options, baseUrl }))).url).toBe(
    `https://nano-gpt.com${path}`,
  );
});

test("Workers AI names its model in the path, and wraps its replies", async () => {
  const account = "https://api.cloudflare.com/client/v4/accounts/1";
  const url = `${account}/ai/run/@cf/cloudflare/clef-flash`;
  for (const given of [{ baseUrl: url }, { baseUrl: account, model: "@cf/cloudflare/clef-flash" }])
    expect(
      await exchange((options) => systemOne({ ...options, ...given }), {
        success: true,
        errors: [],
        result: NOUL,
      }),
    ).toMatchObject({ url, body: { model: "clef-flash" }, answer: { probability: 0.9 } });
  const spent = { errors: [{ code: 4006, message: "you have used up your daily free allocation" }] };
  expect(
    (await exchange((options) => systemOne({ ...options, baseUrl: url }), spent, 429)).answer.reason,
  ).toBe("no_credit");
});

test("OpenRouter is told the data policy", async () => {
  const { body } = await exchange((options) =>
    openrouter({ ...options, dataCollection: "deny", zeroDataRetention: true }),
  );
  expect(body).toMatchObject({ provider: { data_collection: "deny", zdr: true } });
  expect((await exchange(openrouter)).body).not.toHaveProperty("provider");
});

test("a connection to a named service cannot send its key elsewhere", () => {
  const connections = ["nanogpt", "google"].map((decisionSource) => ({
    provider: "decision",
    decisionSource,
    baseUrl: "https://other.example",
  }));
  expect(
    readConnections({ kind: "marinara.connections", connections }).connections.map(
      ({ provider, options }) => [provider, options.baseUrl],
    ),
  ).toEqual([
    ["systemone", "https://nano-gpt.com/api/v1/decisions"],
    ["gemini", undefined],
  ]);
});
