import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { DecisionClient } from "yeanay";
import { gateAgents, type LoreEntry, scanLorebook } from "yeanay/features";
import { onOff, playedChat } from "../../support/turns";
import { chat, model, SILENT, turnOf, whys } from "./support";

const messages = chat("Sam: The old dragon guards Éire’s gold.", "Mira: A category of cats, 龍の城.");
const scan = (entries: LoreEntry[], provider: Parameters<typeof turnOf>[0] = null, options = {}) =>
  scanLorebook(turnOf(provider, { messages }), { entries, ...options });
const requires = (decisionStatement: string) => ({ decisionMode: "require", decisionStatement });
const triggers = (decisionStatement: string) => ({ decisionMode: "trigger", decisionStatement });

describe("keys", () => {
  const secondary = (selectiveLogic: string | number, ...secondaryKeys: string[]) => ({
    keys: ["dragon"],
    selective: true,
    selectiveLogic,
    secondaryKeys,
  });
  it.each<[LoreEntry, boolean]>([
    [{ keys: ["elf", " DRAGON "] }, true],
    [{ keys: ["", " "] }, false],
    [{ keys: ["E\u0301ire's"] }, true],
    [{ keys: ["{{noop}}dragon"] }, true],
    [{ keys: ["Dragon"], caseSensitive: true }, false],
    [{ keys: ["cat"] }, true],
    [{ keys: ["cat"], matchWholeWords: true }, false],
    [{ keys: ["cats"], matchWholeWords: true }, true],
    [{ keys: ["ire"], matchWholeWords: true }, false],
    [{ keys: ["龍"], matchWholeWords: true }, true],
    [{ keys: ["dragon"], scanDepth: 1 }, false],
    [{ keys: ["/OLD (wyrm|dragon)\\b/i"] }, true],
    [{ keys: ["/OLD/"] }, false],
    [{ keys: ["/(?<!old )dragon/"] }, false],
    [{ keys: ["/(?<=old )dragon/"] }, true],
    [{ keys: ["DRA.ON"], useRegex: true }, true],
    [{ keys: ["dra.on"] }, false],
    [{ ...secondary("and", "elf"), selective: false }, true],
    [secondary("and"), true],
    [secondary("and", "elf"), false],
    [secondary("or", "elf", "gold"), true],
    [secondary("and_all", "elf", "gold"), false],
    [secondary(3, "old", "gold"), true],
    [secondary("not", "elf", "gold"), false],
    [secondary("not_all", "elf", "gold"), true],
  ])("%j matches: %s", async (entry, expected) => {
    expect((await scan([entry])).active).toHaveLength(Number(expected));
  });

  it("fills in macros", async () => {
    const turn = turnOf(null, { messages: chat("Sam: Hello, Mira.") });
    expect(whys(await scanLorebook(turn, { entries: [{ keys: ["{{char}}"] }] }))).toEqual(["key"]);
  });

  it("finds exactly what a plain search finds", async () => {
    const word = fc.string({ unit: fc.constantFrom(..."abAB城é"), minLength: 1, maxLength: 5 });
    const property = fc.asyncProperty(
      fc.array(word, { minLength: 1 }),
      fc.array(word),
      async (words, keys) => {
        const content = words.join("");
        const turn = turnOf(null, { messages: [{ role: "user", content }] });
        const { outcomes } = await scanLorebook(turn, { entries: keys.map((key) => ({ keys: [key] })) });
        expect(outcomes.map(({ active }) => active)).toEqual(
          keys.map((key) => content.toLowerCase().includes(key.toLowerCase())),
        );
      },
    );
    await fc.assert(property, { seed: 5 });
  });

  it("matches a pattern where JavaScript would", async () => {
    const piece = fc.constantFrom(
      ..."abc bca ABC cc c? b* a{0,1} | (abc|b) (cab)? [abc] \\b \\x61bc \\w . ^ $".split(" "),
    );
    const source = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
    const text = fc.string({ unit: fc.constantFrom(..."abc"), minLength: 1, maxLength: 8 });
    const property = fc.asyncProperty(text, fc.array(source), async (content, sources) => {
      const turn = turnOf(null, { messages: [{ role: "user", content }] });
      const entries = sources.map((key) => ({ keys: [key], useRegex: true }));
      const { outcomes } = await scanLorebook(turn, { entries });
      expect(outcomes.map(({ active }) => active)).toEqual(
        sources.map((key) => new RegExp(key, "i").test(content)),
      );
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
  });

  it("finishes patterns that would backtrack for ever, and reports those that it cannot run", async () => {
    const turn = turnOf(null, { messages: chat(`Sam: ${"a".repeat(5_000)}!`) });
    const keys = ["/(a+)+$/", "/(a|aa)*b/", "/(a*)*!/", "/(/", "/a(?=a)/", `/${"a{999}".repeat(9)}/`];
    const { outcomes } = await scanLorebook(turn, { entries: keys.map((key) => ({ keys: [key] })) });
    expect(outcomes.map(({ active }) => active)).toEqual([false, false, true, false, false, false]);
    expect(outcomes.map(({ problem }) => problem !== undefined)).toEqual([
      false,
      false,
      false,
      true,
      true,
      true,
    ]);
  });

  it("stops running patterns once a scan has had its time, and still tries plain keys", async () => {
    const turn = turnOf(null, { messages: chat("Sam: ab cd") });
    let now = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 600));
    const { outcomes } = await scanLorebook(turn, {
      entries: ["/a./", "/b./", "/c./", "ab"].map((key) => ({ keys: [key] })),
    });
    clock.mockRestore();
    expect(outcomes.map(({ active }) => active)).toEqual([true, true, false, true]);
    expect(outcomes[2]?.problem).toContain("1000 ms");
  });
});

describe("decisions", () => {
  const entries = [
    { keys: ["dragon"], ...requires("Yes 1.") },
    { constant: true, ...requires("No 2.") },
    { keys: ["elf"], ...requires("Yes 3.") },
    { keys: ["dragon"], ...triggers("No 4.") },
    { keys: ["elf"], ...triggers("Yes 5.") },
    triggers("Silence 6."),
    { enabled: false, ...triggers("Yes 7.") },
    { probability: 0, ...triggers("Yes 8.") },
    { keys: ["dragon"], ...requires(" ") },
    { keys: ["dragon"], decisionMode: "maybe", decisionStatement: "No 10." },
  ];

  it("asks only what can change an entry", async () => {
    const { provider, requests } = model({ Yes: 0.9, No: 0.1 });
    const result = await scan(entries, provider);
    expect(whys(result).join(" ")).toBe(
      "key no no_match key trigger unanswered disabled probability key key",
    );
    expect(result.active[0]).toBe(entries[0]);
    expect(requests.map(({ statements }) => statements)).toEqual([
      ["Yes 1.", "No 2.", "Yes 5.", "Silence 6."],
    ]);
  });

  it.each(SILENT)("takes %s for a no", async (reason, provider) => {
    const { active, outcomes } = await scan(entries, provider());
    expect(active).toEqual([entries[3], entries[8], entries[9]]);
    expect(outcomes[0]).toMatchObject({ why: "unanswered", decision: { reason } });
  });

  it("makes one request with the prompt and the agents", async () => {
    const { provider, requests } = model(() => 1);
    const turn = turnOf(provider, { messages });
    const [, lore] = await Promise.all([
      gateAgents(turn, [{ activationQuestion: "Agent." }]),
      scanLorebook(turn, {
        entries: [
          { constant: true, content: onOff('decision:"Inside."') },
          triggers("Shared."),
          triggers("Lore."),
        ],
      }),
      turn.render(onOff('decision:"Shared."')),
    ]);
    expect(requests.map(({ statements }) => statements.toSorted())).toEqual([
      ["Agent.", "Inside.", "Lore.", "Shared."],
    ]);
    expect(lore.texts).toEqual(["on", "", ""]);
  });

  it("gets the budget that the prompt leaves, by order", async () => {
    const turn = turnOf(model(() => 1).provider, { maxStatements: 2 });
    const [lore, text] = await Promise.all([
      scanLorebook(turn, { entries: [triggers("Late."), { order: 1, ...triggers("Early.") }] }),
      turn.render(onOff('decision:"Prompt."')),
    ]);
    expect([text, ...whys(lore)]).toEqual(["on", "unanswered", "trigger"]);
    expect(lore.outcomes[0]?.decision?.reason).toBe("over_budget");
  });

  it("takes the host's matches, and can leave everything else to the host", async () => {
    const own = [
      { id: 1, probability: 0 },
      { id: 2, ...requires("No.") },
      { id: 3, keys: ["dragon"] },
      triggers("Yes."),
      {},
    ];
    const { provider } = model({ Yes: 1, No: 0 });
    const matches = ["1", { id: 2 }, own[4]];
    expect(whys(await scan(own, provider, { matches }))).toEqual([
      "probability",
      "no",
      "key",
      "trigger",
      "host",
    ]);
    expect(whys(await scan(own, provider, { matches, decisionsOnly: true }))).toEqual([
      "host",
      "no",
      "no_match",
      "trigger",
      "host",
    ]);
  });

  it("loses only the text of an entry that is past a template limit", async () => {
    const content = `${"{{#if a}}".repeat(200)}${"{{/if}}".repeat(200)}`;
    const { texts, outcomes } = await scan([
      { constant: true, content },
      { constant: true, content: "{{user}}" },
    ]);
    expect(texts).toEqual(["", "Sam"]);
    expect(outcomes[0]?.problem).toContain("nesting");
  });

  it("names an invalid field or option", () => {
    expect(() => scan([{}, { probability: 101 }])).toThrow("entries[1].probability");
    expect(() => scan([null as never])).toThrow('"entries[0]"');
    expect(() => scan([], null, { recursive: true })).toThrow("recursive");
  });
});

describe("recursion", () => {
  const recursive = { recursiveScanning: true };
  const chain = [..."abcde"].map((letter, index) => ({
    keys: [index ? `link-${letter}` : "dragon"],
    content: `link-${"bcdef"[index]}`,
  }));

  it("goes as deep as allowed", async () => {
    expect((await scan(chain)).active).toHaveLength(1);
    expect((await scan(chain, null, recursive)).active).toHaveLength(4);
    expect((await scan(chain, null, { ...recursive, maxRecursionDepth: 1 })).active).toHaveLength(2);
  });

  it("honours the three flags", async () => {
    const entries = [
      { constant: true, content: "open" },
      { constant: true, content: "shut", preventRecursion: true },
      { keys: ["shut"] },
      { keys: ["open"], excludeRecursion: true },
      { keys: ["dragon"], delayUntilRecursion: true },
      { keys: ["open"], delayUntilRecursion: true },
    ];
    expect(whys(await scan(entries, null, recursive)).slice(2)).toEqual([
      "no_match",
      "no_match",
      "no_match",
      "recursion",
    ]);
  });

  it("scans only the branches taken, and asks nothing inside a refused entry", async () => {
    const { provider, asked } = model({ Yes: 1, No: 0 });
    const entries = [
      { constant: true, ...requires("Yes 1."), content: '{{#if decision:"No 2."}}left{{else}}right{{/if}}' },
      { keys: ["left"] },
      { keys: ["right"], ...requires("No 3."), content: onOff('decision:"Yes 4."') },
    ];
    expect(whys(await scan(entries, provider, recursive))).toEqual(["constant", "no_match", "no"]);
    expect(asked()).toEqual(["Yes 1.", "No 2.", "No 3."]);
  });

  it("rolls once, and lets a key activate an entry whose Trigger said no", async () => {
    const rolls = [0.49, 0.5];
    const entry = { keys: ["open"], probability: 50, ...triggers("No.") };
    const entries = [{ constant: true, content: "open" }, entry, { ...entry }];
    const result = await scan(entries, model(() => 0).provider, {
      ...recursive,
      random: () => rolls.shift() ?? 1,
    });
    expect(whys(result)).toEqual(["constant", "recursion", "probability"]);
  });
});

describe("timers", () => {
  it.each([{ id: "a" }, {}])("spends sticky and then cooldown, whatever the swipes: %j", async (id) => {
    const { next, again, model } = playedChat({ "Yes.": 1 }, {}, { cache: false });
    const entries = [{ ...id, sticky: 2, cooldown: 1, ...triggers("Yes.") }];
    const seen = [];
    for (let turn = 0; turn < 5; turn++) {
      const first = whys(await scanLorebook(next(), { entries }));
      expect(whys(await scanLorebook(again(), { entries }))).toEqual(first);
      seen.push(`${first} ${model.requests.length}`);
    }
    expect(seen).toEqual(["trigger 1", "sticky 0", "sticky 0", "cooldown 0", "trigger 1"]);
  });

  it("delays an entry for the chat's first turns, with or without a snapshot", async () => {
    const { next, again } = playedChat();
    const entries = [{ constant: true, delay: 2 }];
    const seen = [];
    for (let turn = 0; turn < 3; turn++) seen.push(...whys(await scanLorebook(next(), { entries })));
    seen.push(...whys(await scanLorebook(again({ snapshot: null }), { entries })));
    expect(seen).toEqual(["delayed", "delayed", "constant", "constant"]);
  });

  it("keeps apart entries that share an id, in one book or two", async () => {
    const { next } = playedChat();
    const play = async () => {
      const turn = next();
      const [hit, miss] = [
        { id: 0, keys: ["Message 1."], scanDepth: 1, sticky: 1 },
        { id: 0, sticky: 1 },
      ];
      const books = [{ entries: [hit, miss] }, { name: "a", entries: [hit] }, { name: "b", entries: [miss] }];
      return (await Promise.all(books.map((book) => scanLorebook(turn, book)))).flatMap(whys);
    };
    await play();
    expect(await play()).toEqual(["sticky", "no_match", "sticky", "no_match"]);
  });
});

it("an entry that is edited in place is read anew", async () => {
  const entry = { keys: ["dragon"], content: "Lore." };
  const scan = () =>
    scanLorebook(new DecisionClient().turn({ messages: [{ role: "user", content: "A wolf." }] }), {
      entries: [entry],
    });
  expect((await scan()).texts).toEqual([]);
  entry.keys.push("wolf");
  expect((await scan()).texts).toEqual(["Lore."]);
  entry.content = "More lore.";
  expect((await scan()).texts).toEqual(["More lore."]);
});
