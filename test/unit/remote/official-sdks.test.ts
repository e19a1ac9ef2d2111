import { OpenRouter } from "@openrouter/sdk";
import * as official from "@typesafe-ai/sdk";
import { openrouter } from "@yeanay/openrouter";
import { typesafe } from "@yeanay/typesafe";
import { HttpResponse, http } from "msw";
import { setupServer } from "msw/node";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { choice, score } from "yeanay";
import type { Usage } from "yeanay/provider";
import { type SystemOneBody, systemOneReply } from "../../support/fake-servers";
import { CHAT, clientOf, STATEMENT } from "./helpers";

const seen: unknown[] = [];
// Catches every request, so that none leaves the process.
const server = setupServer(
  http.all<never, SystemOneBody>("*", async ({ request }) => {
    const { url, method, headers } = request;
    const body = await request.json();
    seen.push({ url, method, body, key: headers.get("authorization"), type: headers.get("content-type") });
    const cost = url.includes("openrouter") ? 0.25 : undefined;
    return HttpResponse.json({
      ...systemOneReply(body),
      usage: { input_tokens: 1e6, output_tokens: 60, cost },
    });
  }),
);
beforeAll(() => server.listen({ onUnhandledRequest: "error" }));
beforeEach(() => void seen.splice(0));
afterAll(() => server.close());

const QUESTIONS = {
  fight: STATEMENT,
  mood: choice("Sam's mood", { angry: "hostile", calm: null }),
  danger: score("The danger", ["none", "some", "deadly"]),
};
const state = { recent_messages: CHAT.messages };
const moods = { angry: "hostile", calm: null, "none of these": null };

async function decide(provider: ReturnType<typeof typesafe>) {
  const client = clientOf(provider);
  const usages: Usage[] = [];
  client.on("request", ({ usage }) => usages.push(usage));
  return { ...(await client.decide(QUESTIONS, CHAT)), usages };
}

test("typesafe() sends what TypeSafe's SDK sends, and reads the same answers", async () => {
  const ours = await decide(typesafe({ apiKey: "key" }));
  const { answers } = await new official.TypeSafeClient({ apiKey: "key" }).systemOne({
    state,
    questions: {
      q0: official.noul(STATEMENT),
      q1: official.choice("Sam's mood", moods),
      q2: official.score("The danger", ["none", "some", "deadly"]),
    },
  });
  expect(seen[0]).toEqual(seen[1]);
  expect([ours.fight.probability, ours.mood.choice]).toEqual([answers.q0.noul, answers.q1.choice]);
  expect(ours.danger.score).toBeCloseTo(answers.q2.score);
  expect(ours.usages).toEqual([{ inputTokens: 1e6, outputTokens: 60, costUsd: expect.closeTo(0.042) }]);
});

test("openrouter() sends what OpenRouter's SDK sends, and reports the cost that it is told", async () => {
  const ours = await decide(openrouter({ apiKey: "key" }));
  await new OpenRouter({ apiKey: "key" }).systemOne.create({
    decisionsRequest: {
      model: "~typesafe/jev-latest",
      state,
      questions: {
        q0: { type: "noul", instructions: STATEMENT },
        q1: { type: "choice", instructions: "Sam's mood", criteria: moods },
        q2: { type: "score", instructions: "The danger", criteria: ["none", "some", "deadly"] },
      },
    },
  });
  expect(seen[0]).toEqual(seen[1]);
  expect(ours.usages).toEqual([{ inputTokens: 1e6, outputTokens: 60, costUsd: 0.25 }]);
});
