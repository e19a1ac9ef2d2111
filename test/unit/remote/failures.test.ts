import { afterEach, describe, expect, test, vi } from "vitest";
import { chatOf, fakeFetch, refuse } from "../../support/fake-servers";
import { ask, CHAT, clientOf, eitherReply, FACTORIES, LOCAL, PRIVATE_TEXT, STATEMENT } from "./helpers";

const KEY = "sk-hunter2";
const detail = (error_type: string, message?: string) => ({ detail: { error_type, message } });
const error = (message: string, more = {}) => ({ error: { message, ...more } });
afterEach(() => vi.useRealTimers());

const REFUSALS: [status: number, body: unknown, reason: string, requests: number][] = [
  [400, detail("api_usage_error", "Unknown model: jev-9"), "unknown_model", 1],
  [400, detail("api_usage_error", "Request contains invalid Unicode text."), "invalid_response", 1],
  [400, { detail: "Too many choices. Must have at most 255 choices." }, "too_large", 1],
  [400, { error: "criteria must contain 2–26 candidates" }, "too_large", 1],
  [400, { error: "model is required" }, "unknown_model", 1],
  [400, { error: "library/llama3.2:1b does not support decision" }, "wrong_endpoint", 1],
  [400, error("typesafe/jev-1.13 is a decisions model and cannot be used here"), "wrong_endpoint", 1],
  [400, error("x/y is not a valid model ID"), "unknown_model", 1],
  [401, detail("authentication_error", `Bad key ${KEY}`), "unauthorized", 1],
  [402, detail("billing_error"), "no_credit", 1],
  [403, detail("authentication_error"), "unauthorized", 1],
  [403, "<!DOCTYPE html><title>Attention Required! | Cloudflare</title>", "blocked", 1],
  [403, { error: "foreign Origin" }, "blocked", 1],
  [403, error("Your input was flagged", { metadata: { flagged_input: PRIVATE_TEXT } }), "blocked", 1],
  [404, "404 page not found", "wrong_endpoint", 1],
  [404, { detail: "Not Found" }, "wrong_endpoint", 1],
  [404, { error: 'model "nimble" not found, try pulling it first' }, "unknown_model", 1],
  [404, error("The model `x` does not exist."), "unknown_model", 1],
  [408, "", "timeout", 3],
  [415, "", "wrong_endpoint", 1],
  [422, { error: "requested model is not loaded; see /v1/models" }, "unknown_model", 1],
  [
    422,
    { detail: [{ loc: ["body", "state"], msg: "Bad", input: `${PRIVATE_TEXT} context length` }] },
    "invalid_response",
    1,
  ],
  [429, error("Slow down"), "rate_limited", 1],
  [429, error("You exceeded your quota", { code: "insufficient_quota" }), "no_credit", 1],
  [500, `Traceback: ${PRIVATE_TEXT}`, "server_error", 3],
  [501, error("This model does not support it"), "wrong_endpoint", 1],
  [502, "<html>Bad gateway</html>", "server_error", 3],
  [524, "", "server_error", 3],
  [529, "", "rate_limited", 1],
  [200, error("Rate limit", { code: 429 }), "rate_limited", 1],
  [200, error("No credit", { code: 402 }), "no_credit", 1],
  [200, { error: "Unexpected endpoint or method. (POST /v1/systemone)" }, "wrong_endpoint", 1],
  [200, "<html>A web app</html>", "invalid_response", 1],
  [200, '{"answers": {', "invalid_response", 1],
  [200, "null", "invalid_response", 1],
  [200, "", "invalid_response", 1],
];

const OVERFLOWS: [status: number, body: unknown][] = [
  [400, detail("max_tokens_exceeded")],
  [200, error(JSON.stringify(detail("max_tokens_exceeded")), { code: 400 })],
  [413, ""],
  [422, { error: "input of 5000 tokens exceeds max_length 4096" }],
  [422, { detail: "prompt of 5000 tokens exceeds the context window of 4096 tokens" }],
  [400, { error: "prompt 0 has 2488 tokens; expected 1–2050 (input is never truncated)" }],
  [400, error("too long", { type: "exceed_context_size_error", n_prompt_tokens: 900, n_ctx: 512 })],
  [400, error("Lower max_tokens", { code: "context_length_exceeded" })],
  [500, error("input (900 tokens) is too large to process. increase the physical batch size")],
];

describe.each(["typesafe", "openaiCompatible"] as const)("%s", (name) => {
  const serve = (reply: (body: never, attempt: number) => unknown) => {
    const { fetch, posts } = fakeFetch(reply);
    return { provider: FACTORIES[name]({ ...LOCAL, apiKey: KEY, timeLimitMs: 4_000, fetch }), posts };
  };

  test.concurrent.each(REFUSALS)("%i %j is %s after %i requests", async (status, body, reason, requests) => {
    const { provider, posts } = serve(() =>
      refuse(status, body, reason === "rate_limited" ? { "retry-after": "600" } : {}),
    );
    const answer = await clientOf(provider).ask(STATEMENT, { ...CHAT, deadlineMs: 30_000 });
    expect([answer.reason, posts.length]).toEqual([reason, requests]);
    expect(answer.message).not.toMatch(/hunter2|old mill/);
  });

  test.each(OVERFLOWS)("%i %j is asked again with the newest messages", async (status, body) => {
    const { provider, posts } = serve((sent, attempt) =>
      attempt ? eitherReply(sent) : refuse(status, body),
    );
    expect(await clientOf(provider).ask(STATEMENT, { messages: chatOf(1_000) })).toMatchObject({
      status: "answered",
    });
    expect(
      posts.map(({ body }) =>
        JSON.stringify(body)
          .match(/harbour \d/g)
          ?.join(),
      ),
    ).toEqual([
      "harbour 0,harbour 1,harbour 2,harbour 3,harbour 4",
      expect.stringMatching(/^(harbour 2,)?harbour 3,harbour 4$/),
    ]);
  });

  test("an overflow that shrinking does not mend is too_large", async () => {
    const { provider } = serve(() => refuse(413, ""));
    expect((await clientOf(provider).ask(STATEMENT, { messages: chatOf(1_000) })).reason).toBe("too_large");
  });

  test.each([
    [429, { "retry-after": "2" }],
    [429, { "retry-after-ms": "2000", "retry-after": "60" }],
    [503, { "retry-after": "Thu, 01 Jan 2026 00:00:02 GMT" }],
    [402, { "retry-after": "2" }],
  ])("%i with %j is asked again in two seconds", async (status, headers) => {
    vi.useFakeTimers({
      now: Date.UTC(2026, 0, 1),
      toFake: ["setTimeout", "clearTimeout", "Date", "performance"],
    });
    const { provider, posts } = serve((sent, attempt) =>
      attempt ? eitherReply(sent) : refuse(status, "", headers),
    );
    const answer = ask(provider);
    for (let tick = 0; tick < 20; tick++) await new Promise(setImmediate);
    await vi.advanceTimersByTimeAsync(1_999);
    expect(posts).toHaveLength(1);
    await vi.advanceTimersByTimeAsync(1);
    expect((await answer).status).toBe("answered");
  });

  test("a Retry-After beyond the deadline is not waited for", async () => {
    const { provider, posts } = serve(() => refuse(429, "", { "retry-after": "30" }));
    expect([
      (await clientOf(provider).ask(STATEMENT, { ...CHAT, deadlineMs: 15_000 })).reason,
      posts.length,
    ]).toEqual(["rate_limited", 1]);
  });

  test("an endless reply is cut off", async () => {
    const cancel = vi.fn();
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)), cancel });
    const provider = FACTORIES[name]({ ...LOCAL, apiKey: KEY, fetch: async () => new Response(endless) });
    expect(await ask(provider)).toMatchObject({
      reason: "invalid_response",
      message: expect.stringContaining("4 MiB"),
    });
    expect(cancel).toHaveBeenCalled();
  });

  test("a dead server is left alone after three calls", async () => {
    const { provider, posts } = serve(() => Promise.reject(new TypeError(`fetch failed: ${KEY}`)));
    const client = clientOf(provider);
    const answers = [];
    for (let call = 0; call < 4; call++) answers.push(await client.ask(STATEMENT, CHAT));
    expect(answers.map(({ reason }) => reason)).toEqual([
      "unreachable",
      "unreachable",
      "unreachable",
      "circuit_open",
    ]);
    expect(posts).toHaveLength(9);
    expect(JSON.stringify(answers)).not.toContain(KEY);
  });
});

test.each([
  ["systemOne", { choices: [{ message: { content: "Hi" } }] }, "openaiCompatible()"],
  ["openaiCompatible", { answers: {} }, "systemOne()"],
] as const)("%s on the other kind of server names the right provider", async (name, body, advice) => {
  for (const reply of [body, refuse(404, "")]) {
    const answer = await ask(FACTORIES[name]({ ...LOCAL, fetch: fakeFetch(() => reply).fetch }));
    expect(answer).toMatchObject({ reason: "wrong_endpoint", message: expect.stringContaining(advice) });
  }
});
