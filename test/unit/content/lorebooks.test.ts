import { describe, expect, it } from "vitest";
import type { Snapshot, TurnOptions } from "yeanay";
import { gateAgents, readAgents, readCard, readChat, readLorebook, scanLorebook } from "yeanay/features";
import { cardOf, marinaraBook, worldInfo } from "../../support/content";
import { chat, model, turnOf, whys } from "../features/support";

const scan = async (file: object, options: Partial<TurnOptions> = {}, more = {}) =>
  whys(await scanLorebook(turnOf(null, options), { ...readLorebook(file), ...more })).join(" ");

/** Why each entry is active or not, in a turn for each of the user's lines. */
async function play(file: object, ...lines: string[]): Promise<string[]> {
  const [book, said, results] = [readLorebook(file), [] as string[], [] as string[]];
  let snapshot: Snapshot | undefined;
  for (const line of lines) {
    said.push("Mira: So.", `Sam: ${line}`);
    const turn = turnOf(null, { messages: chat(...said), snapshot, random: () => 0 });
    results.push(whys(await scanLorebook(turn, book)).join(" "));
    snapshot = turn.snapshot();
  }
  return results;
}

it("each application has its own defaults", async () => {
  const messages = chat("Sam: old", "Mira: So.", "Sam: category");
  const keys = ["old", "cat", "category", "next", "Mira"];
  const entries = keys.map((key) => ({ key: [key], keys: [key], content: key === "category" ? "next" : "" }));
  expect(await scan(marinaraBook(entries, { recursiveScanning: true }), { messages })).toBe(
    "no_match key key no_match no_match",
  );
  expect(await scan(worldInfo(entries), { messages })).toBe("no_match no_match key recursion key");
});

it("a book can be switched off", async () => {
  expect(await scan(marinaraBook([{ constant: true }], { enabled: "false" }))).toBe("disabled");
});

it("a filtered secret reaches only its character", async () => {
  const characters = [{ name: "Mira", id: "c1", avatar: "mira_v2.png", tags: ["Guard"] }, { name: "Bram" }];
  const own = marinaraBook([
    { constant: true, characterFilterIds: '["C1"]', characterFilterMode: "include" },
    { constant: true, characterTagFilters: ["guard"], characterTagFilterMode: "exclude" },
    { constant: true, characterFilterIds: ["c1"], characterFilterMode: "any" },
    { constant: true, generationTriggerFilters: ["swipe"], generationTriggerFilterMode: "include" },
  ]);
  const other = worldInfo(
    [false, true].map((isExclude) => ({
      constant: true,
      characterFilter: { isExclude, names: ["mira_v2"], tags: [] },
    })),
  );
  expect(await scan(own, { characters })).toBe("constant filtered constant filtered");
  expect(await scan(own, { characters, char: "Bram", generation: "swipe" })).toBe(
    "filtered constant constant constant",
  );
  expect(await scan(other, { characters })).toBe("constant filtered");
  expect(await scan(other, { characters, char: "Bram" })).toBe("filtered constant");
});

describe("a group", () => {
  const member = (more: object) => ({ constant: true, group: "g", ...more });
  it("has one winner, by weight", async () => {
    const file = marinaraBook([member({ groupWeight: 10 }), member({ groupWeight: 90 })]);
    expect(await scan(file, { random: () => 0.05 })).toBe("constant group");
    expect(await scan(file, { random: () => 0.15 })).toBe("group constant");
  });

  it("goes to an override, or to the best score, in SillyTavern", async () => {
    expect(
      await scan(worldInfo([member({ group: "f, g" }), member({ groupOverride: true })]), {
        random: () => 0,
      }),
    ).toBe("group constant");
    const scored = [["hello"], ["hello", "sam"]].map((key) => ({ key, group: "g", useGroupScoring: true }));
    expect(await scan(worldInfo(scored), { random: () => 0 })).toBe("group key");
  });

  it("starts no timer for its losers", async () => {
    const file = marinaraBook(
      [{ keys: ["a1"] }, { keys: ["b1"], cooldown: 5 }].map((entry) => ({ ...entry, group: "g" })),
    );
    expect(await play(file, "a1 b1", "b1")).toEqual(["key group", "no_match key"]);
  });
});

it("the budget skips a misfit in Marinara, and ends the scan in SillyTavern", async () => {
  const entries = [8, 40, 8].map((length, order) => ({ constant: true, order, content: "x".repeat(length) }));
  expect(await scan(marinaraBook(entries, { tokenBudget: 5 }))).toBe("constant budget constant");
  expect(await scan(marinaraBook(entries, { entryLimit: 1 }))).toBe("constant budget budget");
  expect(await scan(worldInfo(entries), {}, { contextSize: 24 })).toBe("budget budget constant");
});

it("Marinara's timers count generations, and SillyTavern's messages", async () => {
  const entry = { key: ["dragon"], keys: ["dragon"], scanDepth: 1 };
  const lines = ["dragon", "x", "x", "dragon", "dragon"];
  expect(await play(marinaraBook([{ ...entry, sticky: 2, cooldown: 1 }]), ...lines)).toEqual([
    "key",
    "sticky",
    "sticky",
    "cooldown",
    "key",
  ]);
  expect(
    await play(
      worldInfo([
        { ...entry, sticky: 2 },
        { ...entry, sticky: 4 },
      ]),
      "dragon",
      "x",
      "x",
    ),
  ).toEqual(["key key", "no_match sticky", "no_match no_match"]);
  expect(
    await play(
      worldInfo([
        { ...entry, delay: 4 },
        { ...entry, cooldown: 3 },
      ]),
      "dragon",
      "dragon",
      "dragon",
    ),
  ).toEqual(["delayed key", "key cooldown", "key key"]);
});

it("an ephemeral entry is used up", async () => {
  expect(await play(marinaraBook([{ constant: true, ephemeral: 2 }]), "a", "b", "c")).toEqual([
    "constant",
    "constant",
    "used_up",
  ]);
});

it("what needs a picture is no, unasked, without one", async () => {
  const picture = {
    role: "user",
    content: [
      { type: "text", text: "Look." },
      { type: "image_url", image_url: { url: "x" } },
    ],
  };
  for (const [messages, isAsked] of [
    [[picture, ...chat("Mira: So.")], true],
    [[picture, ...chat("Mira: So.", "Sam: And?")], false],
  ] as const) {
    const { provider, asked } = model(() => 1);
    const turn = turnOf(provider, { messages });
    const [text, lore, agents] = await Promise.all([
      turn.render('{{#if decision:"A." media_within:2}}yes{{else}}no{{/if}}'),
      scanLorebook(
        turn,
        readLorebook(
          marinaraBook([{ decisionMode: "trigger", decisionStatement: "B.", decisionMediaWithin: 2 }]),
        ),
      ),
      gateAgents(turn, [{ activationQuestion: "C.", activationMediaWithin: 2 }]),
    ]);
    expect([text, ...whys(lore), ...whys(agents), asked().length]).toEqual(
      isAsked ? ["yes", "trigger", "yes", 3] : ["no", "no", "no_media", 0],
    );
  }
});

it("lists Marinara's rules that are not honoured", () => {
  const entry = {
    activationConditions: [{ field: "x" }],
    schedule: "null",
    additionalMatchingSources: ["character_description", "persona_tags"],
  };
  const book = readLorebook(marinaraBook([entry], { characterIds: "[]", chatId: "c" }));
  expect(book.entries[0]?.additionalMatchingSources).toEqual(["description"]);
  expect(book.problems.map(({ field }) => field)).toEqual([
    "data.entries[0].activationConditions",
    "data.entries[0].additionalMatchingSources",
    "data.lorebook.chatId",
  ]);
});

it("one bad agent does not lose the rest", async () => {
  const { outcomes } = await gateAgents(turnOf(model(() => 0).provider), [
    { activationThreshold: 5 },
    { activationQuestion: "A." },
  ]);
  expect(outcomes).toMatchObject([
    { run: true, why: "invalid", problem: expect.stringContaining("agents[0].activationThreshold") },
    { run: false, why: "no" },
  ]);
});

it("a book's own settings count only where its entries are not SillyTavern's", () => {
  const read = (extensions: object) =>
    readCard(
      cardOf({
        character_book: {
          scan_depth: 50,
          token_budget: 500,
          entries: [{ keys: ["a"], case_sensitive: true, extensions }],
        },
      }),
    ).book;
  expect(read({})).toMatchObject({ scanDepth: 50, tokenBudget: 500, entries: [{ caseSensitive: true }] });
  expect(read({ position: 0 })).toMatchObject({ scanDepth: 2, entries: [{ caseSensitive: false }] });
  expect(read({ position: 0 }).tokenBudget).toBeUndefined();
});

it("a filter by Marinara's ids keeps its entry from a responder who has none", async () => {
  const id = "V1StGXR8_Z5jdHi6B-myT";
  const book = marinaraBook([{ constant: true, characterFilterIds: [id], characterFilterMode: "exclude" }]);
  expect((await scanLorebook(turnOf(null), readLorebook(book))).outcomes).toMatchObject([
    { why: "filtered", problem: expect.stringContaining("no id") },
  ]);
  expect(await scan(book, { characters: [{ name: "Mira", id: "other" }] })).toBe("constant");
});

it("SillyTavern's narrator is scanned and its pictures are seen, and the host's instructions are not", async () => {
  const { messages } = readChat([
    { name: "System", mes: "A dragon lands.", extra: { type: "narrator" } },
    { is_user: true, mes: "Look.", extra: { image: "a.png" } },
  ]);
  const options = {
    messages: [...messages, { role: "system", content: "No wolf." }],
    provider: model(() => 1).provider,
  };
  expect(await scan(worldInfo([{ key: ["dragon"] }, { key: ["wolf"] }]), options)).toBe("key no_match");
  expect(await turnOf(null, options).render('{{#if decision:"A." media_within:2}}yes{{/if}}')).toBe("yes");
});

it("what cannot work is named on import", () => {
  expect(
    readLorebook(worldInfo([{ key: ["/dragon(?!fly)/i"] }, { key: ["/(?<!a)b/"] }])).problems,
  ).toMatchObject([{ message: expect.stringContaining("lookahead") }]);
  expect(() => readLorebook({ lorebookVersion: 5, entries: [{ text: "a" }] })).toThrow("NovelAI");
  expect(() => readLorebook({ kind: "memory", entries: [{ entry: "a" }] })).toThrow("Agnai");
  expect(() => readCard(new Uint8Array([0xff, 0xd8, 0xff, 0xe0]))).toThrow("Only a PNG");
  expect(() => readChat("text,statement,expected\nHi,A.,true")).toThrow("parseCases()");
});

it("agents are read from JSON Lines, and their media modifiers are clamped", () => {
  const line = JSON.stringify({
    kind: "marinara.agent",
    version: 1,
    config: { type: "a", settings: { activationMediaWithin: 99, activationPictures: 4 } },
  });
  expect(readAgents(`${line}\n${line}`).agents).toMatchObject(
    Array(2).fill({ activationMediaWithin: 50, activationPictures: 3 }),
  );
});
