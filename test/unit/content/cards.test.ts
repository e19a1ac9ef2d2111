import { zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { parseCases } from "yeanay/evaluation";
import {
  lintContent,
  readAgents,
  readCard,
  readChat,
  readContent,
  readLorebook,
  readPreset,
  scanLorebook,
} from "yeanay/features";
import { cardOf, FILES, png } from "../../support/content";
import { chat, turnOf, whys } from "../features/support";

const fields = { name: "Zoé", description: "雨の街の案内人 🌧", first_mes: "Hi.", mes_example: "Ex." };
const json = (value: unknown) => Buffer.from(JSON.stringify(value));

describe("readCard", () => {
  it.each([
    ["V1", fields],
    ["V2, whose data wins", { ...cardOf(fields), name: "Old", description: "Old." }],
    ["V3 as text", `\uFEFF${JSON.stringify(cardOf(fields, "chara_card_v3"))}\r\n`],
    ["Marinara's export", { type: "marinara_character", version: 1, data: cardOf(fields) }],
    ["a PNG", png({ Comment: 1, Chara: cardOf(fields) })],
    ["a PNG, whose ccv3 wins", png({ ccv3: cardOf(fields), chara: cardOf({}) })],
    ["a PNG in an ArrayBuffer", Uint8Array.from(png({ chara: fields })).buffer],
    ["CHARX", zipSync({ "assets/a.png": png({}), "card.json": json(cardOf(fields, "chara_card_v3")) })],
    ["CHARX without compression", zipSync({ "card.json": json(cardOf(fields)) }, { level: 0 })],
  ])("reads %s", (_, file) => {
    expect(readCard(file)).toMatchObject({
      character: { name: "Zoé", description: fields.description, example: "Ex." },
      greetings: ["Hi."],
      book: { entries: [] },
      problems: [],
    });
  });

  it("takes the nickname, the note and the other greetings, and loses only a bad field", () => {
    const extensions = { depth_prompt: { prompt: "Note.", depth: "2", role: "user" }, talkativeness: "0.5" };
    const card = readCard(
      cardOf({ nickname: "Mi", alternate_greetings: ["A", "", "B"], scenario: {}, extensions }),
    );
    expect(card.character).toMatchObject({
      name: "Mi",
      fullName: "Mira",
      note: "Note.",
      noteDepth: 2,
      noteRole: "user",
      talkativeness: 0.5,
    });
    expect(card.greetings).toEqual(["A", "B"]);
    expect(card.problems.map(({ field }) => field)).toEqual(["data.scenario"]);
  });

  it.each([
    [png({}), "holds no card"],
    [png({ chara: fields }).subarray(0, 90), "damaged"],
    [zipSync({ "other.json": json(fields) }), "no card.json"],
    [zipSync({ "card.json": json(fields) }).subarray(0, 60), "damaged"],
    [zipSync({ "card.json": new Uint8Array(65 * 2 ** 20) }, { level: 1 }), "64 MB when unpacked"],
    [new Uint8Array(64 * 2 ** 20 + 1), "larger than 64 MB"],
    [new Blob([]), "arrayBuffer()"],
    [{ hello: 1 }, "not a character card"],
    [cardOf({ name: " " }), '"data.name"'],
  ])("says what is wrong with a bad file, case %#", (file, message) => {
    expect(() => readCard(file)).toThrow(
      expect.objectContaining({ code: "invalid_file", message: expect.stringContaining(message) }),
    );
  });

  it("keeps the rules of an embedded book", async () => {
    const entry = (keys: string[], extensions: object, more = {}) => ({
      keys,
      content: "x",
      use_regex: true,
      extensions: { position: 0, ...extensions },
      ...more,
    });
    const entries = [
      entry(["cat"], { selectiveLogic: 2 }, { secondary_keys: ["dog"], selective: true }),
      entry(["cat"], { probability: 0, useProbability: true }),
      entry(["cat"], { probability: 0, useProbability: false }),
      entry(["c.t"], {}),
      entry(["ca"], { match_whole_words: null }),
      entry(["ca"], { match_whole_words: false }),
      entry(["CAT"], { case_sensitive: true }),
      entry(["cat"], {}, { enabled: false }),
      entry(["none"], {}, { content: "@@activate\r\nOn." }),
      entry(["cat"], {}, { content: "@@dont_activate\nOff." }),
      entry(["guard"], { match_character_description: true }),
    ];
    const { book, character, problems } = readCard(
      cardOf({ description: "A guard.", character_book: { entries } }),
    );
    const lore = await scanLorebook(
      turnOf(null, { messages: chat("Sam: cat and dog"), characters: [character] }),
      book,
    );
    expect(whys(lore).join(" ")).toBe(
      "no_match probability key no_match no_match key no_match disabled constant disabled key",
    );
    expect(lore.texts).toContain("On.");
    expect(problems).toEqual([]);
  });

  it("lists what affects activation and is not honoured", () => {
    const entries = [
      { keys: ["a|b"], use_regex: true },
      { content: "@@activate_only_after 3\nText.", extensions: { vectorized: true } },
      { extensions: { character_filter: { tags: ["17"] } }, decisionStatement: "x".repeat(501) },
    ];
    const { problems } = readCard(cardOf({ character_book: { entries } }));
    expect(problems.map(({ field }) => field.replace("data.character_book.entries", ""))).toEqual([
      "[0].use_regex",
      "[1].vectorized",
      "[1].content",
      "[2].characterFilter.tags",
      "[2].decisionStatement",
    ]);
  });
});

describe("a file of another kind", () => {
  const readers = { readCard, readPreset, readLorebook, readChat, readAgents, parseCases };
  const samples: [keyof typeof readers, Uint8Array][] = [
    ["readCard", FILES.sillytavern.card],
    ["readCard", json(FILES.marinara.card)],
    ["readPreset", json(FILES.marinara.preset)],
    ["readPreset", json(FILES.sillytavern.preset)],
    ["readLorebook", json(FILES.marinara.book)],
    ["readLorebook", json(FILES.sillytavern.book)],
    ["readLorebook", json({ spec: "lorebook_v3", data: { entries: [] } })],
    ["readChat", Buffer.from('{"user_name":"Sam"}\n{"mes":"Hi","is_user":true}')],
    ["readAgents", json([{ kind: "marinara.agent", config: { type: "a" } }])],
    ["parseCases", json([{ messages: chat("Sam: Hi"), statement: "A.", expected: true }])],
  ];
  it.each(samples)("is sent to %s, case %#", (right, file) => {
    for (const [name, read] of Object.entries(readers))
      if (name === right) expect(read(file)).toBeTruthy();
      else expect(() => read(file)).toThrow(`${right}()`);
  });
});

it("lintContent knows a preset's picks, and what another section sets", () => {
  for (const file of Object.values(FILES).flatMap(Object.values))
    expect(
      lintContent(readContent(file)).filter(({ code }) => code !== "no_default" && code !== "unanchored"),
    ).toEqual([]);
  const card = cardOf({ description: "{{setvar::Mood::x}}", first_mes: "{{Mood}} {{tarot}} {{#if a}}" });
  expect(lintContent(readContent(card)).map(({ field, code }) => `${field} ${code}`)).toEqual([
    "greeting 1 unknown_macro",
    "greeting 1 unclosed_block",
  ]);
});
