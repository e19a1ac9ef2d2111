import { afterEach, describe, expect, test, vi } from "vitest";
import { fakeFetch, refuse } from "../../support/fake-servers";
import { ask, CHAT, clientOf, eitherReply, FACTORIES, LOCAL, STATEMENT } from "./helpers";

const { typesafe, systemOne, openaiCompatible, openrouter } = FACTORIES;
afterEach(() => vi.unstubAllEnvs());

async function sent(factory: (options: never) => ReturnType<typeof typesafe>, options: object) {
  const { fetch, posts } = fakeFetch(eitherReply);
  const answer = await ask(factory({ ...options, fetch } as never));
  return { answer, post: posts[0], key: posts[0]?.headers.get("authorization") };
}

describe("a base URL", () => {
  test.each([
    [
      "systemOne",
      "http://localhost:1/v1/systemone",
      ["", "/", "/v1", "/v1/", "/v1/systemone/", "/v1/chat/completions"],
    ],
    [
      "openaiCompatible",
      "http://localhost:1/v1/chat/completions",
      ["", "/v1/", "/v1/chat/completions", "/v1/systemone"],
    ],
    [
      "openrouter",
      "http://localhost:1/api/v1/systemone",
      ["", "/api", "/api/v1/", "/v1", "/api/v1/systemone"],
    ],
  ] as const)("on %s leads to %s however it ends", async (name, url, endings) => {
    for (const ending of endings) {
      const { post } = await sent(FACTORIES[name], {
        baseUrl: `http://localhost:1${ending}`,
        model: "jev-latest",
        apiKey: "k",
      });
      expect(post?.url).toBe(url);
    }
  });

  test.each([
    [systemOne, " LOCALHOST:8791 \n", "http://localhost:8791/v1/systemone"],
    [systemOne, "decider.example/gateway/typesafe", "https://decider.example/gateway/typesafe/v1/systemone"],
    [systemOne, new URL("http://[::1]:8000"), "http://[::1]:8000/v1/systemone"],
    [openrouter, "https://or.example/api/alpha/decisions", "https://or.example/api/alpha/decisions"],
    [
      openaiCompatible,
      "https://a.example/v1beta/openai/",
      "https://a.example/v1beta/openai/chat/completions",
    ],
    [
      openaiCompatible,
      "https://a.example/d/chat/completions?v=1",
      "https://a.example/d/chat/completions?v=1",
    ],
  ])("is read as typed: %#", async (factory, baseUrl, url) => {
    expect((await sent(factory, { baseUrl, model: "m", apiKey: "k" })).post?.url).toBe(url);
  });

  test.each([
    undefined,
    "",
    "not an address",
    "ftp://a.example",
    "/v1",
    "http//a.example",
    "https://me:hunter2@a.example",
    8080,
  ])("%j throws, naming the option and not the value", (baseUrl) => {
    const create = () => systemOne({ baseUrl } as never);
    expect(create).toThrow('"baseUrl"');
    expect(create).not.toThrow("hunter2");
  });

  test.each([
    "192.168.1.5",
    "10.0.0.1:80",
    "172.16.0.1",
    "100.64.0.1",
    "169.254.0.9",
    "[fd00::1]",
    "[::ffff:10.0.0.1]",
    "0xa000001",
    "gpu-box",
    "gpu.local.",
  ])("%s needs allowLocalNetwork", async (host) => {
    const options = { baseUrl: `http://${host}`, model: "m", apiKey: "k" };
    for (const factory of Object.values(FACTORIES)) {
      await expect(sent(factory, options)).rejects.toThrow("allowLocalNetwork");
      expect((await sent(factory, { ...options, allowLocalNetwork: true })).answer.status).toBe("answered");
    }
  });

  test.each([
    [{ baseUrl: "127.0.0.2" }, true, false],
    [{ baseUrl: "0.0.0.0:11434" }, true, false],
    [{ baseUrl: "10.0.0.1", allowLocalNetwork: true }, false, false],
    [{ baseUrl: "https://a.example" }, false, true],
    [{ baseUrl: "https://a.example", billed: false }, false, false],
    [{ baseUrl: "localhost", model: "gpt-oss:120b-cloud" }, false, true],
  ])("%j is local: %s, billed: %s", (options, local, billed) => {
    expect(openaiCompatible({ model: "m", ...options }).settings()).toMatchObject({ local, billed });
  });

  test("tells two servers' answers apart, and holds no secret", () => {
    const [a, b] = ["a", "b"].map((host) =>
      systemOne({ baseUrl: `https://${host}.example?token=hunter2`, apiKey: "hunter2" }),
    );
    expect(a?.fingerprint).not.toBe(b?.fingerprint);
    expect(JSON.stringify(a)).not.toContain("hunter2");
  });
});

describe("a key", () => {
  test("comes from the options before the environment, where blank means unset", async () => {
    vi.stubEnv("TYPESAFE_API_KEY", " ").stubEnv("TYPESAFE_AI_API_KEY", "vercel");
    vi.stubEnv("TYPESAFE_BASE_URL", "https://proxy.example").stubEnv("TYPESAFE_DEFAULT_MODEL", "jev-1.14.0");
    vi.stubEnv("OPENROUTER_API_KEY", "router");
    expect(await sent(typesafe, { apiKey: "" })).toMatchObject({
      key: "Bearer vercel",
      post: { url: "https://proxy.example/v1/systemone", body: { model: "jev-1.14.0" } },
    });
    expect((await sent(openrouter, {})).key).toBe("Bearer router");
    expect((await sent(openrouter, { apiKey: " Bearer pasted\n" })).key).toBe("Bearer pasted");
  });

  test("in the environment goes only to the service that issued it", async () => {
    vi.stubEnv("OPENAI_API_KEY", "openai").stubEnv("TYPESAFE_API_KEY", "typesafe");
    expect((await sent(openaiCompatible, { baseUrl: "https://api.openai.com/v1", model: "m" })).key).toBe(
      "Bearer openai",
    );
    expect((await sent(openaiCompatible, { baseUrl: "https://a.example", model: "m" })).key).toBeNull();
    expect((await sent(systemOne, LOCAL)).key).toBeNull();
  });

  test("that is missing is reported without a request", async () => {
    vi.stubEnv("OPENROUTER_API_KEY", "");
    const { answer, post } = await sent(openrouter, {});
    expect([answer.reason, post]).toEqual(["unauthorized", undefined]);
    expect(answer.message).toContain("OPENROUTER_API_KEY");
    expect(await clientOf(openrouter()).providers()).toMatchObject([
      { available: false, reason: "unauthorized" },
    ]);
  });

  test("that is linked follows its account", async () => {
    const keys = ["one", undefined, "two"];
    const { fetch, posts } = fakeFetch(eitherReply);
    const client = clientOf(systemOne({ ...LOCAL, fetch, apiKey: async () => keys.shift() }));
    const reasons = [];
    while (keys.length) reasons.push((await client.ask(STATEMENT, CHAT)).reason);
    expect(reasons).toEqual([undefined, "unauthorized", undefined]);
    expect(posts.map(({ headers }) => headers.get("authorization"))).toEqual(["Bearer one", "Bearer two"]);
  });

  test.each([() => Promise.reject(new Error("hunter2")), "hunter2\nmore", "hunter2…"])(
    "%s is not quoted",
    async (apiKey) => {
      const { answer } = await sent(systemOne, { ...LOCAL, apiKey });
      expect(answer.reason).toBe("unauthorized");
      expect(answer.message).not.toContain("hunter2");
    },
  );

  test.each([
    ["http://localhost:8080/v1", "Bearer chat"],
    ["https://localhost:8080", null],
    ["http://localhost:8081", null],
    ["http://127.0.0.1:8080", null],
  ])("borrowed from %s is sent as %s", async (baseUrl, key) => {
    expect((await sent(systemOne, { ...LOCAL, borrowKeyFrom: { baseUrl, apiKey: () => "chat" } })).key).toBe(
      key,
    );
  });

  test("gives way to an Authorization header", async () => {
    expect((await sent(typesafe, { apiKey: "k", headers: { Authorization: "Basic eA==" } })).key).toBe(
      "Basic eA==",
    );
    expect(() => typesafe({ headers: { "x-key": "hunter2\0" } })).toThrow(/^(?!.*hunter2).*"headers"/);
  });

  test.each([
    ["/moved/v1/systemone", undefined, 2],
    ["http://localhost:8081/v1/systemone", "wrong_endpoint", 1],
  ])("follows a redirect to %s only within its origin", async (location, reason, requests) => {
    const { fetch, posts } = fakeFetch((body: never, attempt) =>
      attempt ? eitherReply(body) : refuse(307, "", { location }),
    );
    expect((await ask(systemOne({ ...LOCAL, apiKey: "k", fetch }))).reason).toBe(reason);
    expect(posts).toHaveLength(requests);
  });
});

test.each([
  [{ apiKey: 7 }, "apiKey"],
  [{ baseURL: "x" }, "baseURL"],
  [{ timeLimitMs: 10 }, "timeLimitMs"],
  [{ fetch: "x" }, "fetch"],
  [{ thinking: "on" }, "thinking"],
])("%j throws at once", (options, name) => {
  for (const factory of Object.values(FACTORIES))
    expect(() => factory({ ...LOCAL, ...options } as never)).toThrow(`"${name}"`);
});

test("each has the defaults of its kind", () => {
  const defaults = Object.values(FACTORIES).map((factory) => {
    const provider = factory(LOCAL);
    const { threshold, timeLimitMs, tokenBudget, deadlineMs, billed } = provider.settings();
    return [provider.id, threshold, timeLimitMs, tokenBudget, deadlineMs, billed];
  });
  expect(defaults).toEqual([
    ["typesafe", 0.5, 1_500, 30_000, 15_000, true],
    ["openrouter", 0.5, 1_500, 30_000, 15_000, true],
    ["systemone", 0.5, 1_500, 3_500, 15_000, false],
    ["openai-compatible", 0.5, 4_000, 3_500, 120_000, false],
  ]);
  expect(() => openaiCompatible({ baseUrl: "localhost" } as never)).toThrow('"model"');
});
