import { describe, expect, it } from "vitest";
import type { TurnOptions } from "yeanay";
import { type PresetOptions, readLorebook, readPreset, renderPreset, scanLorebook } from "yeanay/features";
import { marinaraBook, marinaraPreset, marker, sillyTavernPreset, worldInfo } from "../../support/content";
import { chat, model, turnOf } from "../features/support";

const texts = async (file: object, options?: PresetOptions, turn: Partial<TurnOptions> = {}) =>
  (await renderPreset(turnOf(null, turn), readPreset(file), options)).map(({ content }) => content);

describe("a Marinara preset", () => {
  const options = ["a {{user}}", "b", "c"].map((value) => ({ value }));
  it.each([
    [{}, undefined, undefined, "a Sam"],
    [{}, "c", undefined, "c"],
    [{}, "c", "b", "b"],
    [{}, "c", "", ""],
    [{}, "c", "gone", "a Sam"],
    [{ multiSelect: "true" }, undefined, ["c", "gone", "b", "c"], "c, b"],
    [{ multiSelect: true, separator: "/" }, ["b", "c"], undefined, "b/c"],
    [{ multiSelect: true }, undefined, ["gone"], ""],
    [{ multiSelect: true }, "b", [], ""],
    [{ multiSelect: true, randomPick: true }, ["b", "c"], undefined, "c"],
  ])("with %j, the default %j and the pick %j, gives %j", async (block, byDefault, pick, text) => {
    const preset = { defaultChoices: { v: byDefault }, variableValues: '{"v":"overwritten"}' };
    const file = marinaraPreset([{ content: "({{v}})" }], JSON.parse(JSON.stringify(preset)), {
      choiceBlocks: [{ variableName: "v", options, ...block }],
    });
    expect(
      await texts(file, { picks: { v: pick } }, { random: () => 0.9, variables: { v: "the chat's" } }),
    ).toEqual([`(${text})`]);
  });

  it("renders a value once, and asks its decision with the sections'", async () => {
    const { provider, requests } = model(() => 1);
    const value = '{{incvar::n}}{{#if decision:"A."}} yes{{/if}}';
    const file = marinaraPreset(
      [{ content: '{{v}} {{v}}{{#if decision:"B."}}!{{/if}}' }],
      {},
      { choiceBlocks: [{ variableName: "v", options: [{ value }] }] },
    );
    expect(await texts(file, {}, { provider })).toEqual(["1 yes 1 yes!"]);
    expect(requests.map(({ statements }) => statements)).toEqual([["A.", "B."]]);
  });

  const sections = [
    { name: "Main Rules!", content: "One.\nTwo.", groupId: "g" },
    { name: "Blank", content: "{{noop}}", groupId: "g" },
    { name: "More", content: "Three.", groupId: "g" },
    { name: "Own", content: "Four.", groupId: "g", role: "user", skipWrap: true },
    { name: "Off", content: "No.", enabled: "false" },
  ];
  const groups = [
    { id: "g", name: "My-Group", parentGroupId: "off" },
    { id: "off", enabled: "false" },
  ];
  it.each([
    [
      "xml",
      [
        "<my_group>\n    <main_rules>\n        One.\n        Two.\n    </main_rules>\n\n    <more>\n        Three.\n    </more>\n</my_group>",
        "<my_group>\n    Four.\n</my_group>",
      ],
    ],
    ["markdown", ["# My-Group\n## Main Rules!\nOne.\nTwo.\n\n## More\nThree.", "# My-Group\nFour."]],
    ["none", ["One.\nTwo.\n\nThree.", "Four."]],
  ])("wraps as %s", async (wrapFormat, expected) => {
    expect(await texts(marinaraPreset(sections, { wrapFormat }, { groups }))).toEqual(expected);
  });

  it("follows its order alone, and puts a section at its depth", async () => {
    const deep = { content: "Deep.", injectionPosition: "depth", injectionDepth: 1 };
    const file = marinaraPreset(
      [{ content: "Last." }, { content: "Unlisted." }, marker("chat_history"), deep],
      { sectionOrder: ["s3", "s2", "s0"] },
    );
    const messages = [
      ...chat("Mira: {{user}}?", "Sam: Yes."),
      { role: "user", content: "Hidden.", hidden: true },
    ];
    expect(await texts(file, {}, { messages })).toEqual(["{{user}}?", "Deep.", "Yes.", "Last."]);
  });

  it("gives each card its own {{char}}, and takes the host's markers as text", async () => {
    const file = marinaraPreset(
      [
        marker("character"),
        marker("persona"),
        marker("chat_summary"),
        marker("agent_data"),
        marker("chat_history"),
      ],
      { wrapFormat: "none" },
    );
    const characters = ["Mira", "Bram"].map((name) => ({ name, description: "{{char}} knows {{user}}." }));
    const markers = {
      chat_summary: Promise.resolve("{{user}} said."),
      chatHistory: [{ role: "user", content: "Mine." }] as const,
    };
    expect(await texts(file, { markers }, { characters, persona: "{{user}} is tall." })).toEqual([
      "Mira knows Sam.\nBram knows Sam.",
      "Sam is tall.",
      "{{user}} said.",
      "Mine.",
    ]);
  });

  it("names a wrong option", async () => {
    const preset = readPreset(marinaraPreset([]));
    expect(() => renderPreset(turnOf(null), marinaraPreset([]) as never)).toThrow("readPreset()");
    expect(() => renderPreset(turnOf(null), preset, { picks: { v: 1 as never } })).toThrow('"picks.v"');
    await expect(renderPreset(turnOf(null), preset, { lore: ["x"] as never })).rejects.toThrow(
      "scanLorebook()",
    );
  });
});

describe("a SillyTavern preset", () => {
  it("lets the card replace the main prompt, unless it forbids that", async () => {
    const file = sillyTavernPreset([
      { identifier: "main", content: "Main." },
      { identifier: "jailbreak", content: "Kept.", forbid_overrides: true },
    ]);
    const characters = [
      { name: "Mira", systemPrompt: "[{{original}}|{{original}}]", postHistoryInstructions: "No." },
    ];
    expect(await texts(file, {}, { characters })).toEqual(["[Main.|]", "Kept."]);
  });

  it("places the card, the lore, the examples and the note", async () => {
    const file = sillyTavernPreset(
      [
        "worldInfoBefore",
        "charPersonality",
        "scenario",
        "worldInfoAfter",
        "dialogueExamples",
        "chatHistory",
        { identifier: "x", role: "user", content: "At 0.", injection_position: 1, injection_depth: 0 },
      ],
      {
        wi_format: "[{0}]",
        personality_format: "{{char}} is {{personality}}",
        scenario_format: "Unsent",
        new_example_chat_prompt: "[Example]",
        new_chat_prompt: "[New]",
      },
    );
    const entries = [
      { content: "B2", order: 2 },
      { content: "B1 $&", order: 1 },
      { content: "A", position: 1 },
      { content: "D", position: 4, depth: 1, role: 2 },
    ];
    const characters = [
      { name: "Mira", personality: "calm", example: "<START>\nE1\n<START>\nE2", note: "Note.", noteDepth: 9 },
    ];
    const turn = turnOf(null, { characters });
    const lore = scanLorebook(
      turn,
      readLorebook(worldInfo(entries.map((entry) => ({ ...entry, constant: true })))),
    );
    expect(
      (await renderPreset(turn, readPreset(file), { lore })).map(
        ({ role, content }) => `${role[0]} ${content}`,
      ),
    ).toEqual([
      "s [B1 $&\nB2]",
      "s Mira is calm",
      "s [A]",
      "s [Example]\nE1",
      "s [Example]\nE2",
      "s [New]",
      "s Note.",
      "a D",
      "u Hello.",
      "u At 0.",
    ]);
  });

  it("names a text completion preset", () => {
    expect(() => readPreset({ temp: 1, top_k: 40 })).toThrow("chat completion");
  });
});

describe("lore in a preset", () => {
  const constant = (...contents: string[]) =>
    contents.map((content, order) => ({ constant: true, content, order }));

  it("knows the picks and keeps its writes, in the same request", async () => {
    const { provider, requests } = model(() => 1);
    const file = marinaraPreset(
      [marker("lorebook"), { content: "{{mood}} {{n}}" }],
      {},
      {
        choiceBlocks: [{ variableName: "rating", options: [{ value: "sfw{{addvar::n::1}}" }] }],
      },
    );
    const book = marinaraBook(
      constant(
        '{{#if rating == "sfw" && decision:"A."}}Keep it {{rating}}.{{else}}Anything goes.{{/if}}',
        "{{setvar::mood::grim}}",
      ),
    );
    const turn = turnOf(null, { provider });
    const prompt = await renderPreset(turn, readPreset(file), {
      lore: scanLorebook(turn, readLorebook(book)),
    });
    expect(prompt.map(({ content }) => content)).toEqual(["Keep it sfw.", "grim 1"]);
    expect([turn.variables().mood, turn.problems(), requests.length]).toEqual(["grim", [], 1]);
  });

  it("stays text where the host has changed it, and is not lost with the examples", async () => {
    const turn = turnOf(null, { char: "Mira" });
    const scanned = await scanLorebook(
      turn,
      readLorebook(worldInfo([{ constant: true, content: "{{char}}", position: 5 }])),
    );
    const file = sillyTavernPreset([{ identifier: "worldInfoAfter", marker: true }], {
      wi_format: "[For {{char}}: {0}]",
    });
    expect(await renderPreset(turn, readPreset(file), { lore: { ...scanned, texts: ["{{user}}"] } })).toEqual(
      [{ role: "system", content: "[For Mira: {{user}}]" }],
    );
  });
});
