import { describe, expect, test, vi } from "vitest";
import { fakeFetch, refuse } from "../../support/fake-servers";
import { CHAT, clientOf, eitherReply, FACTORIES, LOCAL, STATEMENT, stall } from "./helpers";

const LOADING = refuse(503, { error: { message: "Loading model", code: 503 } });

describe.each(["systemOne", "openaiCompatible"] as const)("%s", (name) => {
  function serve(
    reply: (body: never, attempt: number, signal: AbortSignal) => unknown,
    routes = {},
    options = {},
  ) {
    const { fetch, posts } = fakeFetch(reply, routes);
    return { client: clientOf(FACTORIES[name]({ ...LOCAL, timeLimitMs: 500, fetch, ...options })), posts };
  }

  test("prepare() warms up once, however much is typed, and not with the chat", async () => {
    const { client, posts } = serve(eitherReply);
    for (const draft of ["I", "I d", "I dr"]) await client.prepare({ ...CHAT, draft });
    expect(posts).toHaveLength(1);
    expect(JSON.stringify(posts[0]?.body)).not.toContain("old mill");
  });

  test("prepare() does not pester a server that fails", async () => {
    const { client, posts } = serve(() => refuse(500, ""));
    for (const draft of ["I", "I d", "I dr"]) await client.prepare({ ...CHAT, draft });
    expect(posts).toHaveLength(1);
  });

  test("nothing is posted to a billed server but questions", async () => {
    const { client, posts } = serve(eitherReply, {}, { baseUrl: "https://hosted.example" });
    await client.prepare(CHAT);
    expect([await client.ready(), ...(await client.providers())]).toMatchObject([
      { available: true },
      { available: true },
    ]);
    expect(posts).toEqual([]);
  });

  test("ready() waits while the model loads", async () => {
    const { client } = serve((body, attempt) => (attempt < 2 ? LOADING : eitherReply(body)));
    expect(await client.ready()).toEqual({ available: true });
  });

  test("a model that is loading does not open the breaker", async () => {
    const { client } = serve(() => LOADING, {}, { timeLimitMs: 4_000 });
    for (let call = 0; call < 4; call++)
      expect((await client.ask(STATEMENT, CHAT)).reason).toBe("server_error");
  });

  test("Ollama's loading outlasts questions that time out, and ends with the client", async () => {
    const signals: AbortSignal[] = [];
    const { client } = serve(
      (_, __, signal) => stall(signals[signals.push(signal) - 1] as AbortSignal),
      { "/api/ps": { models: [] } },
      { timeLimitMs: 800 },
    );
    for (let call = 0; call < 4; call++) expect((await client.ask(STATEMENT, CHAT)).reason).toBe("timeout");
    expect(signals.filter(({ aborted }) => !aborted)).toHaveLength(1);
    await client.dispose();
    await vi.waitFor(() => expect(signals.every(({ aborted }) => aborted)).toBe(true));
  });

  test("so does that of an Ollama that lists a model while it loads", async () => {
    const signals: AbortSignal[] = [];
    const loading = () => signals.filter(({ aborted }) => !aborted);
    const ps = { models: [] as object[] };
    const { client } = serve(
      async (_, __, signal) => {
        signals.push(signal);
        const listing = setTimeout(() => ps.models.push({ model: "m" }), 300);
        await stall(signal).finally(() => {
          clearTimeout(listing);
          ps.models = [];
        });
      },
      { "/api/ps": ps },
      { timeLimitMs: 800 },
    );
    for (let call = 0; call < 2; call++) await client.ask(STATEMENT, CHAT);
    expect(loading()).toHaveLength(1);
    await client.dispose();
  });

  test("an Ollama that hangs with its model loaded does open the breaker", async () => {
    const { client } = serve((_, __, signal) => stall(signal), {
      "/api/ps": { models: [{ model: "m:latest" }] },
    });
    for (let call = 0; call < 3; call++) await client.ask(STATEMENT, CHAT);
    expect((await client.ask(STATEMENT, CHAT)).reason).toBe("circuit_open");
  });

  test("providers() tells a server that is down", async () => {
    const { client } = serve(eitherReply, {}, { fetch: () => Promise.reject(new TypeError("fetch failed")) });
    expect(await client.providers()).toMatchObject([{ available: false, reason: "unreachable" }]);
  });
});
