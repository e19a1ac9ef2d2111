import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { YeanayError } from "yeanay";
import {
  findDecisions,
  gateAgents,
  readAgents,
  readConnections,
  readLorebook,
  readPreset,
  scanLorebook,
} from "yeanay/features";
import { chat, turnOf, whys } from "./support";

const lorebook = (entries: unknown[], more = {}) => ({
  type: "marinara_lorebook",
  version: 1,
  data: { entries, ...more },
});
const agent = (settings: unknown) => ({
  kind: "marinara.agent",
  version: 1,
  config: { type: "tracker", name: "Tracker", phase: "parallel", promptTemplate: null, settings },
});
const fieldsOf = ({ problems }: { problems: { field: string }[] }) => problems.map(({ field }) => field);

describe("readLorebook", () => {
  it("reads loose values, keeps unknown fields, and loses only the bad entries", async () => {
    const book = readLorebook(
      lorebook(
        [
          {
            id: "a",
            keys: '["hello"]',
            enabled: "true",
            sticky: "2",
            probability: null,
            content: "next",
            position: 4,
            preventRecursion: "false",
          },
          { keys: "elf, /x{1,2}/i, next", constant: "false" },
          { constant: 1, folderId: "inner" },
          { probability: "often" },
          null,
        ],
        {
          lorebook: { name: "World", recursiveScanning: "true" },
          folders: [
            { id: "inner", parentFolderId: "outer" },
            { id: "outer", enabled: "false", parentFolderId: "inner" },
          ],
        },
      ),
    );
    expect(book.entries[0]).toMatchObject({ keys: ["hello"], sticky: 2, probability: 100, position: 4 });
    expect(book.entries[1]?.keys).toEqual(["elf", "/x{1,2}/i", "next"]);
    expect(fieldsOf(book)).toEqual(["data.entries[3].probability", "data.entries[4]"]);
    expect(whys(await scanLorebook(turnOf(null), book))).toEqual(["key", "recursion", "disabled"]);
  });

  it("reads SillyTavern's shape", async () => {
    const entries = {
      0: { uid: 0, key: ["a"], keysecondary: ["b"], selective: true, selectiveLogic: 2, disable: false },
      1: { uid: 1, key: ["a"], probability: 0, useProbability: false },
      2: { uid: 2, key: ["a"], disable: true },
      3: { uid: 3, key: ["a"], decisionMode: "require", decisionStatement: "It rains." },
      4: { uid: 4, key: ["a"], scanDepth: 0 },
      5: { uid: 5, key: {} },
    };
    const book = readLorebook({ entries });
    expect(fieldsOf(book)).toEqual(["entries.5.keys"]);
    const result = await scanLorebook(turnOf(null, { messages: chat("Sam: a b") }), book);
    expect(whys(result)).toEqual(["no_match", "key", "disabled", "unanswered", "no_match"]);
  });

  it("reads text and bytes alike, with or without a byte order mark", () => {
    const file = lorebook([{ keys: ["Éire"] }]);
    const text = `\uFEFF${JSON.stringify(file)}\r\n`;
    for (const form of [text, Buffer.from(text), new TextEncoder().encode(text).buffer])
      expect(readLorebook(form)).toEqual(readLorebook(file));
  });

  it.each([
    ["", "empty"],
    ['{"type": "marinara_lor', "not valid JSON"],
    [Buffer.from("\uFEFF{}", "utf16le"), "UTF-8"],
    ["[]", "JSON object"],
    [agent({}), "readAgents()"],
    [{ ...lorebook([]), version: 2 }, '"version"'],
    [{ type: "marinara_lorebook", data: {} }, '"data.entries"'],
    [lorebook([], { lorebook: { scanDepth: -1 } }), '"data.lorebook.scanDepth"'],
  ])("says what is wrong with a bad file, case %#", (file, message) => {
    expect(() => readLorebook(file)).toThrow(
      expect.objectContaining({ code: "invalid_file", message: expect.stringContaining(message) }),
    );
  });
});

describe("the other readers", () => {
  it("reads a preset", () => {
    const preset = readPreset({
      type: "marinara_preset",
      version: 1,
      data: {
        preset: { name: "Story", sectionOrder: '["b","a"]' },
        sections: [
          { id: "a", content: "A", enabled: "true", groupId: "g" },
          { id: "b", content: null, role: "system" },
          { content: [] },
        ],
        groups: [{ id: "g", enabled: "false" }],
        choiceBlocks: [
          { variableName: "tone", options: '[{"label":"Dark","value":"dark"}]' },
          { variableName: "x", options: "[" },
        ],
      },
    });
    expect(preset.sections).toMatchObject([
      { content: "", enabled: true, role: "system" },
      { content: "A", enabled: false },
    ]);
    expect(preset.choiceBlocks).toEqual([
      { variableName: "tone", options: [{ label: "Dark", value: "dark" }] },
    ]);
    expect(fieldsOf(preset)).toEqual(["data.sections[2].content", "data.choiceBlocks[1].options"]);
  });

  it("reads an agent, or a bundle without its bad ones", async () => {
    const good = agent(
      '{"activationQuestion":"It rains.","activationThreshold":"0.3","runInterval":null,"own":1}',
    );
    const bad = agent({ activationThreshold: 2 });
    const { agents } = readAgents(good);
    expect(agents).toMatchObject([
      { id: "tracker", phase: "parallel", activationThreshold: 0.3, settings: { own: 1 } },
    ]);
    expect(whys(await gateAgents(turnOf(null), agents))).toEqual(["unanswered"]);
    expect(() => readAgents(bad)).toThrow("config.settings.activationThreshold");
    const bundle = readAgents({
      kind: "marinara.agent-folder",
      version: 1,
      agents: [{ manifest: bad }, { manifest: good }],
    });
    expect([bundle.agents, fieldsOf(bundle)]).toEqual([
      agents,
      ["agents[0].manifest.config.settings.activationThreshold"],
    ]);
  });

  it("reads decision connections, and never a key", () => {
    const decision = { provider: "decision", apiKey: "secret" };
    const result = readConnections({
      kind: "marinara.connections",
      version: 1,
      connections: [
        { name: "Chat", provider: "openai" },
        {
          ...decision,
          name: "Own",
          decisionSource: "custom",
          baseUrl: "https://own.example",
          maxStateTokens: "900",
          decisionTimeoutMs: null,
        },
        { ...decision, decisionSource: "openrouter", baseUrl: "https://other.example", model: "jev" },
        { ...decision, decisionSource: "custom", baseUrl: "https://me:secret@own.example" },
        { ...decision, decisionSource: "typesafe", decisionTimeoutMs: 1 },
      ],
    });
    expect(result.connections).toEqual([
      { name: "Own", provider: "systemone", options: { baseUrl: "https://own.example", tokenBudget: 900 } },
      { name: "openrouter", provider: "openrouter", options: { model: "jev" } },
    ]);
    expect(fieldsOf(result)).toEqual(["connections[3].baseUrl", "connections[4].decisionTimeoutMs"]);
    expect(JSON.stringify(result)).not.toContain("secret");
  });

  it("throws nothing but its own error, whatever a field holds", () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      const item = Object.fromEntries(
        "id keys key content enabled selectiveLogic order options variableName groupId decisionSource"
          .split(" ")
          .map((name) => [name, value]),
      );
      const reads = [
        () => readLorebook(lorebook([value, item], { folders: [value, item], lorebook: value })),
        () => readLorebook({ entries: [item] }),
        () =>
          readPreset({
            type: "marinara_preset",
            data: { preset: value, sections: [item], choiceBlocks: [item] },
          }),
        () => readAgents(agent(value)),
        () =>
          readConnections({
            kind: "marinara.connections",
            connections: [value, { ...item, provider: "decision" }],
          }),
      ];
      for (const read of reads) {
        try {
          findDecisions(read());
        } catch (error) {
          expect(error).toBeInstanceOf(YeanayError);
        }
      }
    });
    fc.assert(property, { seed: 5 });
  });
});

describe("findDecisions", () => {
  it("reads a row without a prototype, as database drivers give", () => {
    const row = Object.assign(Object.create(null), { activationQuestion: "A." });
    expect(findDecisions(row)).toEqual([
      { field: "activationQuestion", kind: "activation", statement: "A." },
    ]);
  });

  it("says where decisions are used", () => {
    const book = readLorebook(
      lorebook([
        { content: 'The decision: "final". {{// {{#if decision:"Commented."}}', decisionStatement: "Off." },
        {
          decisionMode: "trigger",
          decisionStatement: "It rains.",
          content: '<<#if decision_choice:"{{char}} feels" == "sad">>x<</if>>',
        },
      ]),
    );
    expect(findDecisions(book)).toEqual([
      { field: "entries[1].decisionStatement", kind: "trigger", statement: "It rains." },
      { field: "entries[1].content", kind: "template", statement: "{{char}} feels" },
    ]);
  });

  it("looks inside a raw export, a card and a bare template", () => {
    const template = '{{#if decision:"It rains."}}wet{{/if}}';
    const found = [
      JSON.stringify(agent('{"activationQuestion":"It rains."}')),
      { data: { scenario: template } },
      template,
      null,
    ];
    expect(found.flatMap(findDecisions).map(({ field }) => field)).toEqual([
      "config.settings.activationQuestion",
      "data.scenario",
      "",
    ]);
  });
});
