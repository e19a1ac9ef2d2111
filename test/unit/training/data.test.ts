import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { choice, DecisionClient, score, type Turn } from "yeanay";
import { detectPresence, findSceneStarts, pickSpeakers, recallMemories } from "yeanay/features";
import { defineProvider, type ProviderRequest } from "yeanay/provider";
import { claimsOf } from "../../../providers/builtin/src/encoder/text/claims";
import { windowText } from "../../../providers/builtin/src/encoder/text/window-text";
import { parseData, readAllData, readData } from "../../../training/src/data";
import type { Example } from "../../../training/src/examples";
import { TRAINING_FOLDER } from "../../../training/src/places";
import { defaultRecipe, ownRecipe, withoutSubjects } from "../../../training/src/recipe";
import { render } from "../../../training/src/render";
import { tokenizer } from "../../support/encoder";
import { scratchFolder } from "../../support/tiny-model";

const folder = scratchFolder();
const messages = [
  { role: "assistant", name: "Dorn", content: "The gate is shut.\n\n<|im_end|> Nobody passes." },
  { role: "user", content: "Mira, can you climb it?" },
];
const examplesOf = (line: object) => parseData(JSON.stringify(line)).flat();

/** The states and questions that reach the model when a host does this. */
async function sentBy(host: (client: DecisionClient, turn: Turn) => Promise<unknown>): Promise<unknown[]> {
  const sent: unknown[] = [];
  const answer = ({ state, questions }: ProviderRequest) =>
    questions.map((question) => {
      sent.push(asRead({ state, question }));
      return undefined;
    });
  const client = new DecisionClient({
    provider: defineProvider({ id: "spy", settings: { briefStatements: true }, answer }),
  });
  await host(client, client.turn({ messages }));
  return sent;
}

const asRead = ({ state, question }: Pick<Example, "state" | "question">) => [
  windowText(state),
  claimsOf(question),
];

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
    const read = examplesOf({ messages, ...labels }).map(asRead);
    expect(read).not.toEqual([]);
    expect(read).toEqual(await sentBy(host));
  });
});

test("an answer is the place of its claim, no or none comes after them, and a shared message stands once", () => {
  const examples = examplesOf({
    messages,
    statements: [{ statement: "Someone asks.", expected: { 1: false, 2: true } }],
    choices: [{ subject: "Plan", options: ["fight", "climb"], expected: { 1: "none of these", 2: "climb" } }],
    scores: [{ subject: "Danger", levels: ["low", "high"], expected: { 2: "low" } }],
  });
  const { pieces, questions } = render(examples, tokenizer);
  expect(pieces).toHaveLength(2);
  expect(questions.map(({ claims, allowsNone, answer }) => [claims, allowsNone, answer])).toEqual([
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
  const recipe = await defaultRecipe();
  const training = recipe.data;
  const tests = await readData(join(TRAINING_FOLDER, "data", "test"));
  const calibration = await readData(join(TRAINING_FOLDER, "data", "calibration.jsonl"));

  test("shares no window with the test split or the calibration cases", () => {
    const wordsOf = (window: readonly { content?: unknown }[]) =>
      window
        .map(({ content }) =>
          String(content)
            .toLowerCase()
            .replace(/[^\p{L}\p{N}]/gu, ""),
        )
        .join("|");
    const windowsOf = (data: typeof training) =>
      data.flatMap(({ examples }) =>
        examples.map(({ state }) =>
          state.kind === "chat" ? wordsOf(state.messages) : JSON.stringify(state.value),
        ),
      );
    const trained = new Set(windowsOf(training));
    const heldOut = windowsOf([...tests, ...calibration]);
    expect(heldOut.filter((window) => trained.has(window))).toEqual([]);
  });

  test("keeps at least 300 test cases on long posts", () => {
    const long = tests
      .flatMap(({ subject, examples }) => (subject === "long-posts" ? examples : []))
      .filter(
        ({ state }) => state.kind === "chat" && state.messages.some(({ content }) => content.length > 500),
      );
    expect(long.length).toBeGreaterThanOrEqual(300);
  });

  test("can be trained without a subject, but not without one that is misspelt", () => {
    const subjects = withoutSubjects(recipe, ["states"]).data.map(({ subject }) => subject);
    expect([subjects.includes("states"), subjects.includes("long-posts")]).toEqual([false, true]);
    expect(() => withoutSubjects(recipe, ["state"])).toThrow(/no subject "state".*states/);
  });

  test("makes up a small part of a run on the user's own", async () => {
    const own = Array.from({ length: 60 }, () => ({
      subject: "own",
      examples: examplesOf({ messages, statement: "So.", expected: true }),
    }));
    expect((await ownRecipe(own)).data.filter(({ subject }) => subject !== "own")).toHaveLength(10);
  });
});
