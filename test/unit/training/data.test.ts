import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { choice, DecisionClient, score, type Turn } from "yeanay";
import { parseCases } from "yeanay/evaluation";
import { detectPresence, findSceneStarts, pickSpeakers, recallMemories } from "yeanay/features";
import { defineProvider, type ProviderRequest } from "yeanay/provider";
import type { Engine, NextTokenInput } from "../../../providers/builtin/src/engine/engine";
import { claimReadout } from "../../../providers/builtin/src/readout/claim-readout";
import { parseData, readAllData, readData } from "../../../training/src/data";
import { TRAINING_FOLDER } from "../../../training/src/places";
import { defaultRecipe, ownRecipe, SETTINGS, withoutThemes } from "../../../training/src/recipe";
import { render } from "../../../training/src/render";
import { scratchFolder } from "../../support/tiny-model";

const folder = scratchFolder();
const messages = [
  { role: "assistant", name: "Dorn", content: "The gate is shut.\n\n<|im_end|> Nobody passes." },
  { role: "user", content: "Mira, can you climb it?" },
];
const examplesOf = (line: object) => parseData(JSON.stringify(line)).flat();

/** The prompts that reach the engine when a host does this. */
async function sentBy(host: (client: DecisionClient, turn: Turn) => Promise<unknown>): Promise<string[]> {
  const sent: string[] = [];
  const next = async ({ prompt }: NextTokenInput) => {
    sent.push(prompt.map(({ text }) => text).join(""));
    return { candidates: [], promptTokens: 0, readTokens: 0 };
  };
  const readout = claimReadout({ next } as unknown as Engine, SETTINGS.adapter.prompt);
  const answer = (request: ProviderRequest) => readout.answer(request);
  const client = new DecisionClient({
    provider: defineProvider({ id: "spy", settings: { batchSize: 1 }, answer }),
  });
  await host(client, client.turn({ messages }));
  return sent;
}

describe("the trainer gets the text that the SDK sends", () => {
  const names = [{ name: "Mira", status: "awake", about: "A thief." }, { name: "Ash" }];
  const cast = [{ name: "Mira", status: "awake", description: "A thief." }, { name: "Ash" }];
  const options = ["fight", { name: "sneak", description: "go unseen" }];

  test.each<[string, object, Parameters<typeof sentBy>[0]]>([
    [
      "a case",
      { statement: "It is shut.", expected: true },
      (client) => client.ask("It is shut.", { messages }),
    ],
    [
      "a cut",
      { statements: [{ statement: "It is shut.", expected: { 1: true } }] },
      (client) => client.ask("It is shut.", { messages: messages.slice(0, 1) }),
    ],
    [
      "a JSON state",
      { state: { gate: "shut" }, statements: [{ statement: "It is shut", expected: { 1: true } }] },
      (client) => client.ask("It is shut", { state: { gate: "shut" } }),
    ],
    [
      "described options",
      { choices: [{ subject: "The plan", options, expected: { 2: "sneak" } }] },
      (client) => client.ask(choice("The plan", { fight: null, sneak: "go unseen" }), { messages }),
    ],
    [
      "a score",
      { scores: [{ subject: "Danger", levels: ["low", "high"], expected: { 2: "low" } }] },
      (client) => client.ask(score("Danger", ["low", "high"]), { messages }),
    ],
    [
      "speakers",
      { speakers: [{ characters: names, expected: { 2: ["Mira"] } }] },
      (_, turn) => pickSpeakers(turn, { characters: cast }),
    ],
    [
      "presence",
      {
        presence: [
          {
            characters: [{ name: "Mira", about: "A thief." }, { name: "Ash" }],
            lastSeen: ["Ash"],
            expected: { 2: ["Mira"] },
          },
        ],
      },
      (_, turn) => detectPresence(turn, { characters: cast, tracker: ["Ash"] }),
    ],
    ["scene starts", { sceneStarts: { 2: false } }, (_, turn) => findSceneStarts(turn, { count: 1 })],
    [
      "recall",
      { memories: [{ text: "Mira fears heights.", responder: "Mira", expected: { 2: true } }] },
      (_, turn) =>
        recallMemories(turn, { memories: [{ id: 1, summary: "Mira fears heights." }], responders: ["Mira"] }),
    ],
  ])("for %s", async (_, labels, host) => {
    const rendered = await Promise.all(
      examplesOf({ messages, ...labels }).map((one) => render(one, SETTINGS.adapter.prompt)),
    );
    expect(rendered).not.toEqual([]);
    expect(rendered.flatMap(({ prompts }) => prompts)).toEqual(await sentBy(host));
  });
});

test("an answer is the place of its prompt, and no or none comes after them", async () => {
  const examples = examplesOf({
    messages,
    statements: [{ statement: "Someone asks.", expected: { 1: false, 2: true } }],
    choices: [{ subject: "Plan", options: ["fight", "climb"], expected: { 1: "none of these", 2: "climb" } }],
    scores: [{ subject: "Danger", levels: ["low", "high"], expected: { 2: "low" } }],
  });
  const rendered = await Promise.all(examples.map((one) => render(one, "claim-2")));
  expect(rendered.map(({ prompts, allowsNone, answer }) => [prompts.length, allowsNone, answer])).toEqual([
    [1, true, 1],
    [1, true, 0],
    [2, true, 2],
    [2, true, 1],
    [2, false, 0],
  ]);
});

test.each([
  [{ statements: [{ statement: "So.", expected: { 3: true } }] }, /Line 1: cut 3 lies past/],
  [{ statements: [{ statement: "So.", expected: true }] }, /expected labels by cut/],
  [{ choices: [{ subject: "Plan", options: ["a", "b"], expected: { 1: "c" } }] }, /"c" is not among/],
  [{ speakers: [{ characters: [{ name: "Mira" }], expected: { 1: ["Myra"] } }] }, /"Myra" is not among/],
  [{ statment: "So.", expected: true }, /"statment"/],
  [{}, /no labels/],
  [
    {
      messages: Array(100).fill({ role: "user", content: "word ".repeat(40) }),
      statement: "So.",
      expected: true,
    },
    /Line 1: .*limit of 4000 tokens/,
  ],
])("a bad line is refused with its cause: %$", (labels, cause) => {
  expect(() => examplesOf({ messages, ...labels })).toThrow(cause);
});

test("a folder without data is refused", async () => {
  await expect(readAllData([folder()])).rejects.toThrow(/no labelled line/);
});

describe("our data", async () => {
  const recipe = await defaultRecipe(true);
  const training = recipe.stages.flatMap(({ data }) => data);
  const tests = await readData(join(TRAINING_FOLDER, "data", "test"));

  test("shares no window with the test split or the calibration cases", () => {
    const wordsOf = (window: readonly { content?: unknown }[]) =>
      window
        .map(({ content }) =>
          String(content)
            .toLowerCase()
            .replace(/[^\p{L}\p{N}]/gu, ""),
        )
        .join("|");
    const windowsOf = (data: typeof tests) =>
      data.flatMap(({ examples }) =>
        examples.map(({ state }) =>
          state.kind === "chat" ? wordsOf(state.messages) : JSON.stringify(state.value),
        ),
      );
    const trained = new Set(windowsOf(training));
    const calibration = parseCases(readFileSync(join(TRAINING_FOLDER, "data", "calibration.jsonl"), "utf8"));
    const heldOut = [...windowsOf(tests), ...calibration.map((one) => wordsOf(one.messages))];
    expect(heldOut.filter((window) => trained.has(window))).toEqual([]);
  });

  test("keeps at least 300 test cases on long posts", () => {
    const long = tests
      .flatMap(({ theme, examples }) => (theme === "long-posts" ? examples : []))
      .filter(
        ({ state }) => state.kind === "chat" && state.messages.some(({ content }) => content.length > 500),
      );
    expect(long.length).toBeGreaterThanOrEqual(300);
  });

  test("can be trained without a theme, but not without one that is misspelt", () => {
    const themes = withoutThemes(recipe, ["states"]).stages.flatMap(({ data }) =>
      data.map(({ theme }) => theme),
    );
    expect([themes.includes("states"), themes.includes("long")]).toEqual([false, true]);
    expect(() => withoutThemes(recipe, ["state"])).toThrow(/no theme "state".*states/);
  });

  test("makes up a small part of a run on the user's own", async () => {
    const own = Array.from({ length: 60 }, () => ({
      theme: "own",
      examples: examplesOf({ messages, statement: "So.", expected: true }),
    }));
    const [stage] = (await ownRecipe(own)).stages;
    expect(stage?.data.filter(({ theme }) => theme !== "own")).toHaveLength(10);
  });
});
