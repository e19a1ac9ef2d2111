import { setTimeout as sleep } from "node:timers/promises";
import { openaiCompatible } from "@yeanay/openai-compatible";
import { describe, expect, test } from "vitest";
import { choice, score } from "yeanay";
import { type ChatBody, chatOf, chatReply, completion, fakeFetch, refuse } from "../../support/fake-servers";
import { CHAT, clientOf, LOCAL, STATEMENT, statements } from "./helpers";

const YES = completion({ Yes: 0.6, No: 0.2 });
const LLAMA_CPP = { "/props": { total_slots: 4, default_generation_settings: { n_ctx: 4_096 } } };
const promptOf = (body?: ChatBody) => body?.messages.map(({ content }) => content).join("\n") ?? "";

function serve(reply: (body: ChatBody, attempt: number) => unknown, routes = {}, options = {}) {
  const { fetch, posts, gets } = fakeFetch(reply, routes);
  const client = clientOf(openaiCompatible({ ...LOCAL, fetch, ...options }));
  return {
    client,
    gets,
    bodies: () => posts.map(({ body }) => body),
    ask: () => client.ask(STATEMENT, CHAT),
  };
}

describe("the request", () => {
  test("asks a local server for one token with both thinking switches off", async () => {
    const { ask, bodies } = serve(() => YES);
    expect(await ask()).toMatchObject({ probability: expect.closeTo(0.75), basis: "raw" });
    expect(bodies()).toEqual([
      {
        model: "m",
        messages: expect.any(Array),
        stream: false,
        max_tokens: 1,
        temperature: 1,
        top_p: 1,
        logprobs: true,
        top_logprobs: 20,
        chat_template_kwargs: { enable_thinking: false },
        reasoning_effort: "none",
      },
    ]);
  });

  test("spares OpenAI the fields that it is known to refuse, and any probe", async () => {
    const { ask, bodies, gets } = serve(() => YES, {}, { baseUrl: "https://api.openai.com" });
    await ask();
    expect(Object.keys(bodies()[0] ?? {}).filter((name) => /^max_|^chat_/.test(name))).toEqual([
      "max_completion_tokens",
    ]);
    expect(gets).toEqual([]);
  });

  test.each([
    [
      "chat_template_kwargs",
      400,
      { error: { param: "chat_template_kwargs", code: "unknown_parameter" } },
      {},
    ],
    ["chat_template_kwargs", 400, { error: { message: "Unrecognized argument: enable_thinking" } }, {}],
    ["reasoning_effort", 422, { detail: [{ loc: ["body", "reasoning_effort"], msg: "Extra inputs" }] }, {}],
    ["reasoning_effort", 400, { error: 'invalid think value: "none"' }, {}],
    [
      "temperature",
      400,
      { message: "temperature is not supported with reasoning_effort" },
      { reasoning_effort: "none" },
    ],
    [
      "max_tokens",
      400,
      { error: "'max_tokens' is not supported. Use 'max_completion_tokens'." },
      { max_completion_tokens: 1 },
    ],
    [
      "max_tokens",
      400,
      { error: "Could not finish: max_tokens or model output limit was reached." },
      { max_tokens: 16 },
    ],
    [
      "top_logprobs",
      400,
      { error: "Requested sample logprobs of 20, which is greater than max allowed: 5" },
      { top_logprobs: 5 },
    ],
  ])("mends %s after %i %j, and remembers", async (name, status, body, mended) => {
    const { ask, bodies } = serve((_, attempt) => (attempt ? YES : refuse(status, body)));
    expect([(await ask()).yes, (await ask()).yes]).toEqual([true, true]);
    const [refused, second, third, ...more] = bodies();
    expect(second?.[name]).not.toEqual(refused?.[name]);
    expect(second).toMatchObject({ logprobs: true, ...mended });
    expect([third, more]).toEqual([second, []]);
  });

  test("ends when a server refuses every field", async () => {
    const { ask, bodies } = serve((body) => refuse(400, { error: `Bad: ${Object.keys(body).at(-1)} 1` }));
    expect((await ask()).reason).toBe("invalid_response");
    expect(bodies().at(-1)).toHaveProperty("max_completion_tokens");
  });

  test("asks for the likeliest word where logprobs are refused", async () => {
    const refusal = refuse(403, {
      error: { message: "You are not allowed to request logprobs from this model" },
    });
    const { ask, bodies } = serve((body) =>
      body.logprobs || body.top_logprobs ? refusal : completion("No"),
    );
    expect(await ask()).toMatchObject({ probability: 0, basis: "binary" });
    expect(bodies().map(({ temperature }) => temperature)).toEqual([1, 0]);
  });
});

describe("the reply", () => {
  const replyWith = (message: object, logprobs?: unknown) => ({ choices: [{ message, logprobs }] });

  test.each([
    undefined,
    null,
    { content: [] },
    { content: [{ token: "No", logprob: -1, top_logprobs: null }] },
  ])("with logprobs of %j is asked again at temperature 0, and from then on", async (logprobs) => {
    const { ask, bodies } = serve(({ temperature }) =>
      replyWith({ content: temperature ? "No" : "Yes" }, logprobs),
    );
    for (const answer of [await ask(), await ask()])
      expect(answer).toMatchObject({ probability: 1, basis: "binary" });
    expect(bodies().map(({ temperature }) => temperature)).toEqual([1, 0, 0]);
  });

  test("adds up spellings, and takes null and huge negative logprobs as zero", async () => {
    const tenth = Math.log(0.1);
    const odds = [
      ["Yes", tenth],
      ["Yes", tenth],
      ["▁yes", tenth],
      ["ĠNo", tenth],
      ["no", null],
      ["No", -9999],
      ["", tenth],
    ];
    const top_logprobs = odds.map(([token, logprob]) => ({ token, logprob }));
    const { ask } = serve(() => replyWith({ content: "Yes" }, { content: [{ token: "Yes", top_logprobs }] }));
    expect((await ask()).probability).toBeCloseTo(0.75);
  });

  test("gives a choice and a score from letters", async () => {
    const { client } = serve(() => completion({ B: 0.75, A: 0.25 }));
    const questions = {
      mood: choice("The mood", ["calm", "angry"]),
      danger: score("The danger", ["low", "high"]),
    };
    expect(await client.decide(questions, CHAT)).toMatchObject({
      mood: { choice: "angry" },
      danger: { score: expect.closeTo(0.75) },
    });
  });

  test.each(["reasoning", "reasoning_content"])(
    "with %s is no verdict, and the second makes the model think",
    async (name) => {
      const looksLikeYes = { content: [{ token: "Yes", top_logprobs: [{ token: "Yes", logprob: 0 }] }] };
      const { ask, bodies } = serve(({ max_tokens }) =>
        max_tokens === 1
          ? replyWith({ content: "", [name]: "Yes" }, looksLikeYes)
          : replyWith({ content: "No.", [name]: "Yes? Hm." }),
      );
      expect([await ask(), await ask(), await ask()]).toMatchObject([
        { reason: "no_verdict" },
        { reason: "no_verdict" },
        { probability: 0 },
      ]);
      expect(bodies()[2]).toMatchObject({ max_tokens: 1_024 });
      expect(bodies()[2]).not.toHaveProperty("reasoning_effort");
    },
  );

  test("reports tokens and cost", async () => {
    const usage = {
      prompt_tokens: 90,
      completion_tokens: 1,
      cost: 0.5,
      prompt_tokens_details: { cached_tokens: 60 },
    };
    const { client, ask } = serve(() => ({ ...YES, usage }));
    const usages: unknown[] = [];
    client.on("request", (event) => usages.push(event.usage));
    expect(await ask()).toMatchObject({ tokens: 30 });
    expect(usages).toEqual([{ inputTokens: 90, cachedTokens: 60, outputTokens: 1, costUsd: 0.5 }]);
  });
});

describe("a server that cuts prompts silently", () => {
  const ollama = { "/api/ps": { models: [{ model: "m:latest", context_length: 2_048 }] } };
  const kobold = { ...LLAMA_CPP, "/api/extra/true_max_context_length": { value: 2_048 } };
  const lmStudio = {
    "/api/v1/models": { models: [{ key: "m", loaded_instances: [{ config: { context_length: 2_048 } }] }] },
  };

  /** Says yes only if it read the whole prompt. */
  const cutting = (cutTo: number, charactersPerToken: number) => (body: ChatBody) => {
    const tokens = Math.ceil(promptOf(body).length / charactersPerToken);
    const whole = tokens < 2_048;
    return completion(whole ? { Yes: 1 } : { No: 1 }, { usage: { prompt_tokens: whole ? tokens : cutTo } });
  };

  test.each([
    ["Ollama, to its context", ollama, 2_048, 4, 2_300],
    ["Ollama, to half", ollama, 1_026, 4, 3_000],
    ["Ollama, with a language that the estimate flatters", ollama, 1_026, 1.5, 900],
    ["KoboldCpp", kobold, 2_047, 4, 2_300],
    ["LM Studio", lmStudio, 1_200, 4, 3_000],
    ["one that tells nothing", {}, 1_900, 4, 3_300],
    ["one that tells nothing, by a little", {}, 2_047, 4, 2_400],
  ])("%s: the answer comes from a window that fits", async (_, routes, cutTo, charactersPerToken, size) => {
    const { client, bodies } = serve(cutting(cutTo, charactersPerToken), routes);
    const answers = await client.decide(statements(3), { messages: chatOf(size) });
    expect(Object.values(answers).map(({ yes }) => yes)).toEqual([true, true, true]);
    // One cut prompt, up to two that make sure of the cut, and the three statements.
    expect(bodies().length).toBeLessThanOrEqual(6);
    expect(promptOf(bodies().at(-1))).toContain("harbour 4");
  });

  test("is given a window that fits, once its context is known", async () => {
    const { client, bodies } = serve(cutting(1_026, 4), ollama);
    await client.ready();
    expect((await client.ask(STATEMENT, { messages: chatOf(3_000) })).yes).toBe(true);
    expect(bodies()).toHaveLength(2);
  });

  test("gives no answer about data that cannot be shrunk", async () => {
    const { client } = serve(cutting(1_026, 4), ollama);
    expect((await client.ask(STATEMENT, { state: chatOf(3_000) })).reason).toBe("too_large");
  });

  test("is not suspected for a thrifty tokenizer", async () => {
    const { client, bodies } = serve(cutting(0, 7));
    await client.ask(STATEMENT, { state: "Extraordinary circumstances require patience. ".repeat(250) });
    expect(bodies()).toHaveLength(1);
  });
});

describe("statements in flight", () => {
  async function mostAtOnce(routes: object, options: object, windows: number[]) {
    let [now, most] = [0, 0];
    const reply = async (body: ChatBody) => {
      most = Math.max(most, ++now);
      await sleep(30);
      now--;
      return chatReply(body);
    };
    const { client } = serve(reply, routes, options);
    await Promise.all(windows.map((size) => client.decide(statements(8), { messages: chatOf(size) })));
    return most;
  }

  test.each([
    ["one by default", {}, {}, [50, 50], 1],
    ["as many as the host says", LLAMA_CPP, { concurrency: 3 }, [1_000], 3],
    ["as many as there are slots", LLAMA_CPP, {}, [50], 4],
    ["one for each long window, which every slot would have to read", LLAMA_CPP, {}, [1_000, 900], 2],
  ])("are %s", async (_, routes, options, windows, expected) => {
    expect(await mostAtOnce(routes, options, windows)).toBe(expected);
  });
});

test("prepare() reads llama.cpp the start of the next prompt in pieces, then only what is new", async () => {
  const { client, bodies } = serve(chatReply, LLAMA_CPP);
  const messages = chatOf(500).slice(0, 4);
  await client.prepare({ messages });
  const pieces = bodies().length;
  for (const draft of ["I row", "I row", "I row home"]) await client.prepare({ messages, draft });
  await client.ask(STATEMENT, { messages: [...messages, { role: "user", content: "I row home." }] });
  const [, ...prompts] = bodies().map(promptOf);
  expect(pieces).toBeGreaterThan(2);
  expect(bodies()).toHaveLength(pieces + 3);
  expect(prompts.at(-2)).toContain("I row home");
  expect(prompts.filter((prompt) => !prompts.at(-1)?.startsWith(prompt))).toEqual([]);
});
