// @ts-check
// The services' own clients, beside our providers and against `yeanay serve` at YEANAY_URL.
import assert from "node:assert/strict";
import { test } from "node:test";
import { GoogleGenAI } from "@google/genai";
import { noul, TypeSafeClient } from "@typesafe-ai/sdk";
import { gemini } from "@yeanay/gemini";
import { openai } from "@yeanay/openai";
import OpenAI from "openai";
import { choice, DecisionClient, score, yesNo } from "yeanay";

const messages = [{ role: "user", content: "Hello." }];
const state = { recent_messages: messages };
const moods = { calm: "at ease", sad: null };

/** The requests that `send` makes. None leaves the process. @param {(fetch: typeof globalThis.fetch) => Promise<unknown>} send */
async function sentBy(send) {
  /** @type {unknown[]} */
  const sent = [];
  const real = globalThis.fetch;
  globalThis.fetch = async (input, init) => {
    const request = new Request(input, init);
    const key = request.headers.get("authorization") ?? request.headers.get("x-goog-api-key");
    sent.push({ url: request.url, key, body: await request.json() });
    return Response.json({ answers: {} });
  };
  await send(globalThis.fetch).finally(() => {
    globalThis.fetch = real;
  });
  assert.equal(sent.length, 1);
  return sent;
}

/** @param {import("yeanay").Provider} provider @param {import("yeanay").YesNoQuestion} a */
const ours = (provider, a) =>
  new DecisionClient({ provider }).decide(
    { a, mood: choice("Mood", moods, { allowNone: false }), risk: score("Risk", ["low", "high"]) },
    { messages },
  );

test("@yeanay/openai sends what the official client does", async () => {
  const official = await sentBy((fetch) =>
    new OpenAI({ apiKey: "k", fetch }).decisions.create({
      model: "gpt-6-luna",
      input: [{ role: "user", content: [{ type: "input_json", data: state }] }],
      questions: [
        { type: "predicate", name: "q0", instructions: "A." },
        {
          type: "choice",
          name: "q1",
          instructions: "Mood",
          choices: [{ value: "calm", description: "at ease" }, { value: "sad" }],
        },
        { type: "score", name: "q2", instructions: "Risk", levels: [{ label: "low" }, { label: "high" }] },
      ],
    }),
  );
  assert.deepEqual(await sentBy((fetch) => ours(openai({ apiKey: "k", fetch }), yesNo("A."))), official);
});

test("@yeanay/gemini sends what the official client does", async () => {
  const official = await sentBy(() =>
    new GoogleGenAI({ apiKey: "k", apiVersion: "v1beta" }).decisions.create({
      model: "gemini-decision-1",
      input: JSON.stringify(state),
      questions: {
        q0: { type: "noul", instructions: "A.", criteria: { true_description: "B" } },
        q1: { type: "choice", instructions: "Mood", criteria: { calm: "at ease", sad: "sad" } },
        q2: { type: "score", instructions: "Risk", criteria: ["low", "high"] },
      },
    }),
  );
  assert.deepEqual(
    await sentBy((fetch) => ours(gemini({ apiKey: "k", fetch }), yesNo("A.", { criteria: { true: "B" } }))),
    official,
  );
});

const baseURL = process.env.YEANAY_URL;
const FIGHT = "A fight starts in the latest message.";
const LINES = ["I draw my sword and attack the guard.", "I order some tea and sit by the fire."];

test("TypeSafe's client gets answers from the server, compressing as it does", async () => {
  const client = new TypeSafeClient({ apiKey: "key", baseURL, timeout: 60_000 });
  const earlier = { role: "assistant", content: "The road is long and the rain goes on. ".repeat(30) };
  const verdicts = [];
  for (const content of LINES) {
    const { answers } = await client.systemOne({
      state: { recent_messages: [earlier, { role: "user", content }] },
      questions: { fight: noul(FIGHT) },
    });
    verdicts.push(answers.fight.noul > 0.5);
  }
  assert.deepEqual(verdicts, [true, false]);
  assert.match(JSON.stringify(await client.models.list()), /yeanay/);
});

test("OpenAI's client gets answers from the server", async () => {
  const { answers } = await new OpenAI({ apiKey: "key", baseURL: `${baseURL}/v1` }).decisions.create({
    model: "any",
    input: [{ role: "user", content: LINES[0] ?? "" }],
    questions: [
      { type: "predicate", instructions: FIGHT },
      {
        type: "choice",
        name: "act",
        instructions: "What the user does",
        choices: [{ value: "sleeps" }, { value: "attacks" }],
      },
    ],
  });
  assert.deepEqual(
    answers.map((answer) =>
      answer.type === "predicate" ? answer.probability > 0.5 : answer.type === "choice" && answer.choice,
    ),
    [true, "attacks"],
  );
  await assert.rejects(new OpenAI({ apiKey: "wrong", baseURL }).models.list(), OpenAI.AuthenticationError);
});
