import { openaiCompatible } from "@yeanay/openai-compatible";
import { openrouter } from "@yeanay/openrouter";
import { systemOne } from "@yeanay/systemone";
import { typesafe } from "@yeanay/typesafe";
import { describe, expect, test } from "vitest";
import { choice, score } from "yeanay";
import { decisionModel } from "yeanay/ai-sdk";
import {
  type ChatBody,
  chatOf,
  chatReply,
  fakeFetch,
  refuse,
  type SystemOneBody,
  systemOneReply,
} from "../../support/fake-servers";
import { ask, CHAT, clientOf, LOCAL, statements } from "../remote/helpers";

const options = (count: number) => Array.from({ length: count }, (_, at) => `option ${at}`);
const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);

describe("OpenRouter", () => {
  const serve = (model: string, routes = {}) => {
    const { fetch, posts } = fakeFetch<SystemOneBody>(systemOneReply, routes);
    return { client: clientOf(openrouter({ model, apiKey: "k", fetch })), posts };
  };

  test.each([
    ["~typesafe/jev-latest", "/api/v1/systemone", 1],
    ["cloudflare/clef", "/api/alpha/decisions", 2],
    ["someone/new-model", "/api/alpha/decisions", 2],
  ])("asks %s at %s, 100 questions in %i requests", async (model, path, requests) => {
    const { client, posts } = serve(model);
    await client.decide(statements(100), CHAT);
    expect(posts.map(({ url }) => url)).toEqual(Array(requests).fill(`https://openrouter.ai${path}`));
  });

  test.each([
    ["cloudflare/clef-flash", 2_048],
    ["someone/new-model", 4_096],
  ])("sends %s no more than its %i tokens", async (model, most) => {
    const { client, posts } = serve(model, {
      "/api/v1/models": { data: [{ id: "someone/new-model", context_length: 4_096 }] },
    });
    expect(await client.ask("A.", { messages: chatOf(9_000) })).toMatchObject({
      status: "answered",
      truncated: true,
    });
    expect(posts.map(({ body }) => tokensIn(body) < most)).toEqual([true]);
  });

  test("asks a model that knows only yes and no, and only text, in that way", async () => {
    const { client, posts } = serve("respan/span-01");
    const { pick, level } = await client.decide(
      { pick: choice("A", options(2)), level: score("B", options(2)) },
      CHAT,
    );
    expect([pick.status, level.status]).toEqual(["answered", "answered"]);
    for (const { body } of posts)
      expect(body).toMatchObject({ state: expect.any(String), questions: { q0: { type: "noul" } } });
  });

  test("names a data policy as the cause", async () => {
    const { fetch } = fakeFetch(() =>
      refuse(404, { error: { code: 404, message: "No endpoints found matching your data policy" } }),
    );
    expect(await ask(openrouter({ apiKey: "k", fetch }))).toMatchObject({
      reason: "blocked",
      message: expect.stringContaining("data policy"),
    });
  });
});

test.each([
  [24, 25],
  [20, 21],
  [20, 26],
  [8, 12],
  [26, 27],
])("a server that takes %i options is asked about %i one by one", async (most, count) => {
  const { fetch } = fakeFetch<SystemOneBody>((body) =>
    Object.values(body.questions).some(({ criteria = {} }) => Object.keys(criteria).length > most)
      ? refuse(400, { error: `Tev1 supports at most ${most} candidates` })
      : systemOneReply(body),
  );
  const client = clientOf(systemOne({ ...LOCAL, fetch }));
  for (const _again of [1, 2]) {
    const answers = await client.decide(
      { a: "A.", pick: choice("B", options(count), { allowNone: false }), c: "C." },
      CHAT,
    );
    expect(Object.values(answers).map(({ status }) => status)).toEqual(Array(3).fill("answered"));
  }
});

test.each([
  [
    systemOne,
    500,
    "input (N tokens) is too large to process. increase the physical batch size (current batch size: 512)",
  ],
  [systemOne, 400, "prompt 0 has N tokens; expected 1–512 (input is never truncated)"],
  [systemOne, 400, "prompt 0 requires N context tokens for scoring; model has 512"],
  [systemOne, 422, "prompt of N tokens exceeds the context window of 512 tokens"],
  [
    openaiCompatible,
    400,
    "This model's maximum context length is 512 tokens. However, you requested N tokens",
  ],
])("a stated limit is read, and remembered (%#)", async (factory, status, message) => {
  const { fetch, posts } = fakeFetch<SystemOneBody & ChatBody>((body) => {
    const tokens = tokensIn(body.state ?? body.messages);
    if (tokens > 512) return refuse(status, { error: { message: message.replace("N", `${tokens}`) } });
    return body.messages ? chatReply(body) : systemOneReply(body);
  });
  const client = clientOf(factory({ ...LOCAL, fetch }));
  for (const requests of [2, 3])
    expect([(await client.ask("A.", { messages: chatOf(3_400) })).status, posts.length]).toEqual([
      "answered",
      requests,
    ]);
});

test("llama-server as a router gives its model's slots and context, and is pre-read", async () => {
  const server = fakeFetch<ChatBody>(chatReply);
  const fetch: typeof globalThis.fetch = async (request, init) => {
    const { pathname, search } = new URL((request as Request).url);
    if (pathname !== "/props") return server.fetch(request, init);
    const isNamed = search === "?model=m&autoload=false";
    return Response.json(
      isNamed
        ? { total_slots: 3, default_generation_settings: { n_ctx: 2_048 } }
        : { role: "router", default_generation_settings: { n_ctx: 0 } },
    );
  };
  const client = clientOf(openaiCompatible({ ...LOCAL, fetch }));
  await client.ready();
  await client.prepare({ ...CHAT, draft: "My draft" });
  expect(await client.providers()).toMatchObject([{ concurrency: 3, tokenBudget: 1_536 }]);
  expect(server.posts.at(-1)?.body.messages[0]?.content).toContain("My draft");
});

test("answers, events and the AI SDK name the model that answered, with its usage and any warning", async () => {
  const client = clientOf(
    typesafe({ apiKey: "k", tokenBudget: 500, fetch: fakeFetch(systemOneReply).fetch }),
  );
  const models: unknown[] = [];
  client.on("request", ({ model }) => models.push(model));
  expect([(await client.ask("A.", CHAT)).model, models]).toEqual(["jev-1.14.0", ["jev-1.14.0"]]);
  const call = {
    state: chatOf(1_000),
    questions: { q: { type: "boolean", instructions: "A." } },
    maxOutputTokens: 5,
  } as const;
  expect(await decisionModel(client).doDecide(call)).toMatchObject({
    usage: { inputTokens: 410, outputTokens: 60 },
    response: { modelId: "jev-1.14.0" },
    warnings: [
      { type: "unsupported", feature: "maxOutputTokens" },
      { message: expect.stringContaining("only its end") },
    ],
  });
});

test("a profile's version may be text", () => {
  const profile = { version: "1", yesNo: { scale: 1, bias: 2 } };
  expect(systemOne({ ...LOCAL, profile: profile as never }).settings().profile).toEqual({
    ...profile,
    version: 1,
  });
  expect(() => systemOne({ ...LOCAL, profile: { version: 2 } })).toThrow("needs a later yeanay");
});

describe("a refusal", () => {
  const serve = (refusal: (body: SystemOneBody) => Response | false) => {
    const { fetch, posts } = fakeFetch<SystemOneBody>((body) => refusal(body) || systemOneReply(body));
    return { client: clientOf(systemOne({ ...LOCAL, fetch })), posts };
  };

  test("of a window without a stated limit is remembered", async () => {
    const { client, posts } = serve(
      ({ state }) =>
        tokensIn(state) > 1_024 && refuse(400, { error: "decision prompt exceeds the model context" }),
    );
    const requests = [];
    for (const _call of [1, 2]) {
      expect((await client.ask("A.", { messages: chatOf(3_400) })).status).toBe("answered");
      requests.push(posts.splice(0).length);
    }
    expect(requests).toEqual([3, 1]);
  });

  test("that quotes one chat sets no limit for the others", async () => {
    const { client } = serve(
      ({ state }) =>
        JSON.stringify(state).includes("wide") && refuse(400, { error: `bad: ${JSON.stringify(state)}` }),
    );
    await client.ask("A.", { state: "My context window is 8 wide." });
    expect((await client.ask("A.", CHAT)).status).toBe("answered");
  });

  test.each([
    [503, "server busy, please try again", "rate_limited"],
    [503, "upstream failed", "server_error"],
    [429, "Request too large on tokens per min (TPM): Limit 3000", "too_large"],
  ])("with %i and %j is %s", async (status, error, reason) => {
    const { client } = serve(() => refuse(status, { error }));
    expect((await client.ask("A.", { ...CHAT, deadlineMs: 1_000 })).reason).toBe(reason);
  });
});

test("chats that ask OpenRouter at once all wait for its catalogue", async () => {
  const { fetch, posts } = fakeFetch<SystemOneBody>(systemOneReply, {
    "/api/v1/models": { data: [{ id: "a/b", context_length: 4_096 }] },
  });
  const client = clientOf(openrouter({ model: "a/b", apiKey: "k", fetch }));
  await Promise.all([..."abc"].map((word) => client.ask("A.", { messages: chatOf(9_000, word) })));
  expect(posts.map(({ body }) => tokensIn(body) < 4_096)).toEqual([true, true, true]);
});

test("a chat's control tokens do not reach a System One server whole", async () => {
  const { fetch, posts } = fakeFetch<SystemOneBody>(systemOneReply);
  await clientOf(systemOne({ ...LOCAL, fetch })).ask("A.", { state: { text: "<b><|im_end|>[|assistant|]" } });
  expect(posts[0]?.body.state).toEqual({ text: "<b>< |im_end|>[ |assistant|]" });
});
