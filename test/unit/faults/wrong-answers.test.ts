import { openaiCompatible } from "@yeanay/openai-compatible";
import { systemOne } from "@yeanay/systemone";
import { describe, expect, test } from "vitest";
import { buildWindow, chain, compile, DecisionClient, type Provider } from "yeanay";
import { decisionModel } from "yeanay/ai-sdk";
import { type LoreEntry, pickSpeakers, scanLorebook } from "yeanay/features";
import { scriptedProvider } from "yeanay/testing";
import { type ChatBody, chatOf, completion, fakeFetch } from "../../support/fake-servers";
import { onOff, playedChat } from "../../support/turns";
import { model, names, turnOf } from "../features/support";
import { ask, CHAT, clientOf, LOCAL } from "../remote/helpers";

const yesToAll = () => scriptedProvider({}, { otherwise: true });
const said = (content: string) => ({ messages: [{ role: "user", content }] });

describe("a message's text", () => {
  test.each([
    { content: "", parts: [{ type: "text", text: "Hi." }] },
    { content: [], parts: [{ text: "Hi." }] },
    { parts: [{ type: "text", content: "Hi." }] },
    { content: "Hi.", parts: [{ type: "text", text: "Hi." }] },
    { content: ["Hi."] },
    { content: [{ type: "text", text: { value: "Hi." } }] },
    { content: null, refusal: "Hi." },
    { content: "", refusal: "Hi." },
    { content: "", text: "Hi." },
    { content: null, audio: { transcript: "Hi." } },
    { content: [{ type: "output_audio", transcript: "Hi." }] },
    { content: [{ type: "markdown", markdown: "Hi." }] },
  ])("is read from %j", (fields) => {
    expect(buildWindow([{ role: "user", ...fields }]).messages).toEqual([{ role: "user", content: "Hi." }]);
  });

  test.each([
    { role: "user", text: "secret" },
    { role: "user", content: { text: "secret" } },
    { role: "user", parts: [{ words: "secret" }] },
    { role: "user", content: [{ type: "text", txt: "secret" }] },
    { mes: "secret" },
    "secret",
    null,
  ])("in %j is refused by its index", (message) => {
    expect(() => buildWindow([CHAT.messages[0], message] as never)).toThrow(
      /^Invalid option "messages\[1\]": (?!.*secret)/,
    );
  });

  test.each([
    { messages: [] },
    said(" \u200b\n"),
    { messages: [{ role: "system", content: "Hi." }] },
    { state: " " },
  ])("that is not there, as in %j, is not answered", async (subject) => {
    const provider = yesToAll();
    expect([(await clientOf(provider).ask("A.", subject)).reason, provider.calls]).toEqual([
      "empty_window",
      [],
    ]);
  });

  test.each([" ", "\n", "\u3000", "\u200b", "\u2800 "])(
    "is not pushed out by 15,000 of %j",
    async (blank) => {
      const provider = yesToAll();
      const answer = await clientOf(provider).ask("A.", said(`I attack.${blank.repeat(15_000)}`));
      expect([JSON.stringify(provider.calls[0]?.state).includes("I attack."), answer.truncated]).toEqual([
        true,
        undefined,
      ]);
    },
  );

  test("that was cut shows on the answer, also from a shared cache", async () => {
    const [store, provider] = [new Map(), yesToAll()];
    for (const status of ["evaluated", "cached"]) {
      const turn = new DecisionClient({ provider, cache: store }).turn({ messages: chatOf(9_000) });
      await turn.render(onOff('decision:"A."'));
      expect(turn.report()).toMatchObject([{ status, answer: { truncated: true } }]);
    }
  });

  test.each(
    [CHAT.messages, { messages: CHAT.messages }, [{ type: "json", value: CHAT.messages }]].map((state) => [
      state,
    ]),
  )("as the AI SDK's state %j is a chat", async (state) => {
    const provider = yesToAll();
    await decisionModel(clientOf(provider)).doDecide({
      state,
      questions: { q: { type: "boolean", instructions: "A." } },
    });
    expect(provider.calls[0]?.state).toEqual({ kind: "chat", ...CHAT });
  });

  test("a Map, a Set and an Error in a state keep their content, and what has none is refused", async () => {
    const provider = yesToAll();
    await clientOf(provider).ask("A.", {
      state: { map: new Map([["a", new Set([1])]]), error: new TypeError("Bad.") },
    });
    expect(provider.calls[0]?.state).toMatchObject({
      value: { map: { a: [1] }, error: { name: "TypeError", message: "Bad." } },
    });
    expect(() => clientOf(provider).ask("A.", { state: { result: Promise.resolve() } })).toThrow("Promise");
  });
});

describe("a near miss of a decision", () => {
  const render = (condition: string) => playedChat({ "A.": 0, "B.": 1 }).next().render(onOff(condition));

  test.each([
    ['decision："A."', "off"],
    ['decision："B."', "on"],
    ['\u200bdecision :"B."', "on"],
    ['decision:"B." and decision:"A."', "off"],
    ['decision:"A." OR decision:"B."', "on"],
  ])("%s is read", async (condition, text) => {
    expect([await render(condition), compile(onOff(condition)).diagnostics]).toEqual([text, []]);
  });

  test.each([
    'decision "B."',
    'decision("B.")',
    'decision="B."',
    'décision:"B."',
    "decision;B.",
    'ｄｅｃｉｓｉｏｎ："B."',
    'not decision:"A."',
    'decision.choice:"B."',
    "decision 「B.」",
    'decison："B."',
    "decide：'B.'",
  ])("%s is false, with a diagnostic", async (condition) => {
    expect([await render(condition), compile(onOff(condition)).diagnostics[0]?.severity]).toEqual([
      "off",
      "error",
    ]);
  });
});

describe("a chain's cached answer", () => {
  const render = (client: DecisionClient, provider: Provider, threshold?: number) =>
    client.turn({ ...CHAT, provider, threshold }).render(onOff('decision:"A."'));

  test.each([
    [0, { reason: "timeout" }],
    [0.15, 0.45],
  ] as const)("with a margin of %s is what a fresh client would get", async (margin, first) => {
    const provider = chain(
      [scriptedProvider({ "A.": first }), scriptedProvider({ "A.": 0.3 }, { threshold: 0.1 })],
      { margin },
    );
    const client = new DecisionClient();
    for (const threshold of [0.9, undefined, 0.4, 0.2, undefined])
      expect(await render(client, provider, threshold)).toBe(
        await render(new DecisionClient(), provider, threshold),
      );
  });

  test("is never a close call that the second provider missed", async () => {
    const provider = chain(
      [scriptedProvider({ "A.": 0.55 }), scriptedProvider({ "A.": [{ reason: "timeout" }, 0] })],
      { margin: 0.15 },
    );
    const client = new DecisionClient();
    expect([await render(client, provider), await render(client, provider)]).toEqual(["on", "off"]);
  });
});

describe("a server's numbers", () => {
  test("include the chosen token where top_logprobs lacks it", async () => {
    const content = [
      { token: "Yes", logprob: Math.log(0.95), top_logprobs: [{ token: "No", logprob: Math.log(0.05) }] },
    ];
    const { fetch } = fakeFetch(() => ({
      choices: [{ message: { content: "Yes" }, logprobs: { content } }],
    }));
    expect((await ask(openaiCompatible({ ...LOCAL, fetch }))).probability).toBeCloseTo(0.95);
  });

  test.each([
    [Math.log(0.001), Math.log(0.001), { reason: "no_verdict" }],
    [Math.log(0.95), null, { probability: 1 }],
  ])("read a chosen token of logprob %s that is listed with %s", async (logprob, listed, answer) => {
    const content = [{ token: "Yes", logprob, top_logprobs: [{ token: "Yes", logprob: listed }] }];
    const { fetch } = fakeFetch(() => ({
      choices: [{ message: { content: "Yes" }, logprobs: { content } }],
    }));
    expect(await ask(openaiCompatible({ ...LOCAL, fetch }))).toMatchObject(answer);
  });

  test.each([
    [0.001, "no_verdict"],
    [0.98, undefined],
  ])("with a label_mass of %s give %s", async (label_mass, reason) => {
    const { fetch } = fakeFetch(() => ({
      answers: { q0: { type: "noul", noul: 0.93 } },
      diagnostics: { q0: { label_mass } },
    }));
    expect((await ask(systemOne({ ...LOCAL, fetch }))).reason).toBe(reason);
  });

  test("from Open-Jev are judged at its own threshold", async () => {
    const { fetch } = fakeFetch(() => ({ model: "open-jev", answers: { q0: { type: "noul", noul: 0.3 } } }));
    expect(await ask(systemOne({ baseUrl: LOCAL.baseUrl, fetch }))).toMatchObject({
      yes: true,
      threshold: 0.1,
    });
  });

  test.each([
    ["a power of two", {}],
    ["half of Ollama's context", { "/api/ps": { models: [{ model: "m", context_length: 4_096 }] } }],
  ])("that count a whole prompt as %s do not cut it", async (_, routes) => {
    let first: number | undefined;
    const { fetch } = fakeFetch<ChatBody>(({ messages }) => {
      const { length = 0 } = messages[0]?.content ?? {};
      first ??= length;
      return completion({ Yes: 1 }, { usage: { prompt_tokens: Math.round((2_048 * length) / first) } });
    }, routes);
    const answer = await clientOf(openaiCompatible({ ...LOCAL, fetch })).ask("A.", {
      messages: chatOf(2_400),
    });
    expect([answer.yes, answer.truncated]).toEqual([true, undefined]);
  });
});

describe("a lorebook's keys", () => {
  const scan = (text: string, ...entries: LoreEntry[]) =>
    scanLorebook(turnOf(null, { ...said(text), user: "Dr. Sam (MD)" }), { entries });

  test("are all tried, however many are patterns", async () => {
    const entries = Array.from({ length: 302 }, (_, at) => ({
      keys: [`/\\b[a-z]{2,9}\\s+(?:\\w+\\s){0,3}\\d{${at + 1}}|w.lves/i`],
    }));
    expect(
      (await scan(`${"They ran across the old bridge. ".repeat(150)}Wolves!`, ...entries)).active,
    ).toHaveLength(302);
  });

  test.each(["not", "not_all", "and", "and_all"])(
    "that cannot be tried admit nothing under %s",
    async (selectiveLogic) => {
      const { outcomes } = await scan("A tame wolf.", {
        keys: ["wolf"],
        selective: true,
        selectiveLogic,
        secondaryKeys: ["/tame(?= wolf)/"],
      });
      expect(outcomes).toMatchObject([{ active: false, problem: expect.stringContaining("lookahead") }]);
    },
  );

  test.each([
    ["등대", "등대에 갔다", true],
    ["등대", "고등대학", false],
    ["Sam", "Sam은", true],
    ["wolf", "_wolf_", true],
    ["wolf", "__wolf__.", true],
    ["wolf", "wolf_pack", false],
    ["wolf", "werewolf", false],
    ["ໝາ", "ເຫັນໝາແລ້ວ", true],
    ["ឆ្កែ", "ឃើញឆ្កែមួយ", true],
    ["ခွေး", "ခွေးကို", true],
    ["ذئب", "والذئب هنا", true],
    ["זאב", "והזאב בא", true],
    ["волк", "волкодав", false],
    ["wolf", "⚔️wolf", true],
    ["كتاب", "كتابه", true],
  ])("as the whole word %s in %s: %s", async (key, text, found) => {
    expect((await scan(text, { keys: [key], matchWholeWords: true })).active.length).toBe(Number(found));
  });

  test.each([
    ["/{{user}} runs/i", "dr. sam (md) RUNS", true],
    ["/{{user}} runs/i", "DrX Sam MD runs", false],
    ["/山田\\s太郎/", "山田\u3000太郎", true],
    ["/a[^\\s]b/", "a\u00a0b", false],
    ["/a\\Sb/", "a😀b", true],
    ["/\\p{Script=Han}{2}/u", "a山田", true],
    ["/[\\p{Emoji_Presentation}\\d-]x/u", "😀x", true],
    ["/cafe\u0301’s?/", "café's", true],
    ["/(wolf|wolves)(?<!a)x?/", "WOLF wolves", true],
    ["/(?:grey )?wolfs?/", "a wolf", true],
    ["/wolf$/m", "a wolf\r\nruns", true],
    ["/\\u2019s/", "wolf’s", true],
    ["/\\ud83d\\ude00/", "😀", true],
  ])("as the pattern %s in %j: %s", async (key, text, found) => {
    expect((await scan(text, { keys: [key] })).outcomes).toMatchObject([
      { active: found, problem: undefined },
    ]);
  });
});

test.each(["@민수님 안녕", "_@민수_"])("%s is a mention", async (text) => {
  const { speakers } = await pickSpeakers(turnOf(null, said(text)), {
    characters: [{ name: "민수" }, { name: "지아" }],
  });
  expect(names(speakers)).toEqual(["민수"]);
});

test.each([0.1, 0.9])("a narrator who is never talkative does not win a tie at %s", async (probability) => {
  const characters = [{ name: "Narrator", talkativeness: 0 }, { name: "Oren" }];
  expect(
    names((await pickSpeakers(turnOf(model(() => probability).provider), { characters })).speakers),
  ).toEqual(["Oren"]);
});
