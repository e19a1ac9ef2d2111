import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { chain, choice, type QuestionInput, score } from "yeanay";
import { SystemOne } from "yeanay/internal";
import { defineProvider } from "yeanay/provider";
import {
  chatOf,
  fakeFetch,
  oddsOf,
  refuse,
  type SystemOneBody,
  systemOneReply,
} from "../../support/fake-servers";
import { listen, sendJson } from "../../support/loopback";
import { ask, CHAT, clientOf, FACTORIES, LOCAL, STATEMENT, statements } from "./helpers";

const { systemOne, typesafe } = FACTORIES;
const MOOD = choice("The mood", ["calm", "angry", "sad"], { allowNone: false });
const DANGER = score("The danger", ["none", "some", "deadly"]);
const sizes = (posts: { body: SystemOneBody }[]) =>
  posts.map(({ body }) => Object.keys(body.questions).length);

function answerTo(question: QuestionInput, q0: unknown) {
  const { fetch } = fakeFetch(() => ({ answers: { q0 }, usage: { input_tokens: null } }));
  return clientOf(systemOne({ ...LOCAL, fetch })).ask(question, CHAT);
}

describe("a reply", () => {
  test.each([
    [MOOD, { choice: "calm", probabilities: { calm: 0.33, angry: 0.33, sad: 0.33 } }, { choice: "calm" }],
    [MOOD, { choice: "sad", probabilities: { calm: 0.5, angry: 0, sad: 0.5 } }, { choice: "sad" }],
    [MOOD, { type: "choice", choice: "angry" }, { choice: "angry", basis: "binary" }],
    [DANGER, { type: "score", score: 1.25 }, { score: 1.25, level: "some" }],
    [DANGER, { score: 0.3, probabilities: { 0: 0.8, 1: 0.1, 2: 0.1 } }, { score: expect.closeTo(0.3) }],
    [STATEMENT, { type: "noul", noul: 0, probabilities: { yes: 0, no: 1 } }, { yes: false, probability: 0 }],
  ])("is read: %#", async (question, given, expected) => {
    expect(await answerTo(question, given)).toMatchObject(expected);
  });

  test.each([
    [MOOD, { choice: "calm", probabilities: { calm: 0, angry: 0, sad: 0 } }],
    [MOOD, { choice: "calm", probabilities: { calm: 0.6, angry: 0.2 } }],
    [MOOD, { choice: "calm", probabilities: { calm: 1.5, angry: -0.5 } }],
    [MOOD, { choice: "bored" }],
    [DANGER, { score: 7 }],
    [STATEMENT, { type: "noul", noul: 1.2 }],
    [STATEMENT, { type: "noul", noul: "0.9" }],
    [STATEMENT, { type: "box", noul: 0.9 }],
    [STATEMENT, null],
  ])("is refused: %#", async (question, given) => {
    expect((await answerTo(question, given)).reason).toBe("invalid_response");
  });

  test("that is partial keeps its valid answers", async () => {
    const { fetch } = fakeFetch(() => ({
      answers: { q2: { noul: 0.2 }, q9: { noul: 1 }, q0: { noul: 0.9 } },
    }));
    const answers = await clientOf(systemOne({ ...LOCAL, fetch })).decide(statements(3), CHAT);
    expect(Object.values(answers).map((each) => each.probability ?? each.reason)).toEqual([
      0.9,
      "invalid_response",
      0.2,
    ]);
  });
});

describe("a batch", () => {
  test("of any shape fits a self-hosted server, and each answer finds its question", async () => {
    const lengths = fc.array(fc.nat(1_500), { minLength: 1, maxLength: 150, size: "max" });
    const property = fc.asyncProperty(lengths, async (list) => {
      const { fetch, posts } = fakeFetch(systemOneReply);
      const texts = list.map((length, at) => `${at}${"剣".repeat(length)}`);
      const answers = await clientOf(systemOne({ ...LOCAL, fetch })).decide(
        Object.fromEntries(texts.entries()),
        { state: "x" },
      );
      expect(Object.values(answers).map(({ probability }) => probability)).toEqual(
        texts.map((text) => oddsOf("x", text)),
      );
      expect(Math.max(...sizes(posts))).toBeLessThanOrEqual(64);
      for (const { body } of posts) expect(Buffer.byteLength(JSON.stringify(body))).toBeLessThan(65_536);
    });
    await fc.assert(property, { seed: 3, numRuns: 15 });
  });

  test.each([
    ["systemOne", "", [64, 64, 64, 8]],
    ["typesafe", "", [200]],
    ["typesafe", "x".repeat(2_000), [108, 92]],
    ["openrouter", "x".repeat(2_000), [61, 61, 61, 17]],
  ] as const)("is cut for %s: %#", async (name, padding, expected) => {
    const { fetch, posts } = fakeFetch(systemOneReply);
    await clientOf(FACTORIES[name]({ ...LOCAL, apiKey: "k", fetch })).decide(statements(200, padding), CHAT);
    expect(sizes(posts)).toEqual(expected);
  });

  test("whose questions overflow the context is halved, and the window kept", async () => {
    const { fetch, posts } = fakeFetch((body: SystemOneBody) =>
      Object.keys(body.questions).length > 10
        ? refuse(400, { error: "prompt 0 has 3652 tokens" })
        : systemOneReply(body),
    );
    const answers = await clientOf(systemOne({ ...LOCAL, fetch })).decide(statements(20), CHAT);
    expect(sizes(posts)).toEqual([20, 10, 10]);
    expect(answers.s19?.probability).toBe(oddsOf({ recent_messages: CHAT.messages }, "Statement 19 holds."));
  });

  test("is not sunk by a choice with more options than the server takes", async () => {
    const { fetch, posts } = fakeFetch(({ questions }: SystemOneBody) => {
      if (questions.q0?.type === "choice")
        return refuse(400, { error: "criteria must contain 2–26 candidates" });
      const odds = Object.entries(questions).map(([id, { instructions }]) => [
        id,
        { noul: /r7\b/.test(`${instructions}`) ? 0.9 : 0.1 },
      ]);
      return { answers: Object.fromEntries(odds) };
    });
    const client = clientOf(systemOne({ ...LOCAL, fetch }));
    const room = choice(
      "The room",
      Array.from({ length: 30 }, (_, at) => `r${at}`),
    );
    expect(await client.decide({ fight: STATEMENT, room }, CHAT)).toMatchObject({
      fight: { yes: false },
      room: { choice: "r7" },
    });
    await client.ask(room, CHAT);
    expect(sizes(posts)).toEqual([1, 1, 30, 30]);
  });
});

test("no model is sent unless one is named, and a bare number is sent as text", async () => {
  const { fetch, posts } = fakeFetch(systemOneReply);
  await clientOf(systemOne({ baseUrl: "localhost", fetch })).ask("It is even \ud83d.", { state: 42 });
  expect(posts[0]?.body).toEqual({
    state: "42",
    questions: { q0: { type: "noul", instructions: "It is even \ufffd." } },
  });
});

test("a state that Strands cut is shrunk and asked again", async () => {
  const reply = (body: SystemOneBody, attempt: number) => ({
    ...systemOneReply(body),
    latency_ms: 5,
    usage: { input_tokens: attempt ? 2_500 : 4_096 },
  });
  const { fetch, posts } = fakeFetch(reply, { "/health": { max_length: 4_096 } });
  const answer = await clientOf(systemOne({ ...LOCAL, fetch })).ask(STATEMENT, { messages: chatOf(3_000) });
  expect(answer.probability).toBe(oddsOf(posts[1]?.body.state, STATEMENT));
});

test("a chain passes close calls from a local server to a hosted one", async () => {
  const local = fakeFetch(() => ({ answers: { q0: { noul: 0.95 }, q1: { noul: 0.52 } } }));
  const hosted = fakeFetch(systemOneReply);
  const providers = [
    systemOne({ ...LOCAL, fetch: local.fetch }),
    typesafe({ apiKey: "k", fetch: hosted.fetch }),
  ];
  const answers = await clientOf(chain(providers, { margin: 0.1 })).decide(statements(3), CHAT);
  expect(Object.values(answers).map(({ provider }) => provider)).toEqual([
    "systemone",
    "typesafe",
    "typesafe",
  ]);
  expect(sizes(hosted.posts)).toEqual([2]);
});

test("SystemOne takes an address that is known late, and structured instructions", async () => {
  let baseUrl = "";
  const protocol = new SystemOne({
    server: () => baseUrl,
    instructions: (task) => ({ task, about: "a chat" }),
  });
  const provider = defineProvider({ id: "managed", answer: (request) => protocol.answer(request) });
  const server = await listen((body, response) => sendJson(response, systemOneReply(JSON.parse(body))));
  baseUrl = server.baseUrl;
  const { probability } = await ask(provider);
  await server.close();
  expect(probability).toBe(oddsOf({ recent_messages: CHAT.messages }, { task: STATEMENT, about: "a chat" }));
});
