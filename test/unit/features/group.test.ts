import { describe, expect, it } from "vitest";
import { detectPresence, pickSpeakers } from "yeanay/features";
import { factLines } from "yeanay/internal";
import { chat, factsOf, model, names, SILENT, turnOf, whys } from "./support";

const characters = [
  {
    id: "m",
    name: "Mira",
    personality: "{{char}} teases {{user}}.",
    description: "A thief.",
    talkativeness: 0,
  },
  { id: "d", name: "Dorn Hale", aliases: ["Sergeant"], description: "A soldier.", status: "away" },
  { id: "i", name: "Ilse" },
];
const messages = chat("Mira: Well?", "Sam: Any ideas?");
const turnWith = (provider: Parameters<typeof turnOf>[0], last = messages) =>
  turnOf(provider, { characters, messages: last });

describe("pickSpeakers", () => {
  it.each<[Record<string, number>, string[], string[]]>([
    [{ Mira: 0.9, Dorn: 0.6, Ilse: 0.7 }, ["Ilse", "Dorn Hale"], ["just_spoke", "outranked", "yes"]],
    [{ Mira: 0.1, Dorn: 0.5, Ilse: 0.5 }, ["Dorn Hale", "Ilse"], ["no", "yes", "outranked"]],
    [{ Mira: 0.9, Dorn: 0.2, Ilse: 0.3 }, ["Mira"], ["yes", "no", "no"]],
    [{ Mira: 0.4, Dorn: 0.2, Ilse: 0.3 }, ["Ilse"], ["no", "no", "best_available"]],
    [{ Dorn: 0.2 }, ["Dorn Hale"], ["unanswered", "best_available", "unanswered"]],
  ])("ranks %j", async (answers, all, why) => {
    const turn = turnWith(model(answers).provider);
    const best = await pickSpeakers(turn);
    expect([names(best.speakers), whys(best)]).toEqual([all.slice(0, 1), why]);
    expect(names((await pickSpeakers(turn, { pick: "all" })).speakers)).toEqual(all);
  });

  it("hands back the turn's own character objects", async () => {
    const { speakers } = await pickSpeakers(turnWith(model({ Ilse: 1 }).provider));
    expect(speakers[0]).toBe(characters[2]);
  });

  it.each(SILENT)("leaves the pick to the host on %s", async (reason, provider) => {
    expect(await pickSpeakers(turnWith(provider()))).toMatchObject({
      decided: false,
      speakers: [],
      failure: { reason },
    });
  });

  it.each([
    ["Sam: @ilse, and then @Mira?", ["Ilse", "Mira"]],
    ["Sam: @Dorn!", ["Dorn Hale"]],
    ["Sam: (@Sergeant’s turn)", ["Dorn Hale"]],
    ["Sam: Write to sam@mira.example or @Miranda.", []],
    ["Mira: I am @Mira.", []],
  ])("reads the mentions in %s", async (line, expected) => {
    const { provider, requests } = model();
    expect(names((await pickSpeakers(turnWith(provider, chat(line)))).speakers)).toEqual(expected);
    expect(requests).toHaveLength(expected.length > 0 ? 0 : 1);
  });

  it("sends the roster, which a text model reads as plain words", async () => {
    const { provider, requests } = model();
    await pickSpeakers(turnWith(provider));
    expect(factsOf(requests[0])).toEqual({
      candidates: [
        { name: "Mira", talkativeness: 0, about: "Mira teases Sam." },
        { name: "Dorn Hale", status: "away", about: "A soldier." },
        { name: "Ilse" },
      ],
    });
    expect(factLines({ kind: "chat", messages: [], facts: factsOf(requests[0]) })).toBe(
      "(candidates: Mira (talkativeness: 0, about: Mira teases Sam.); Dorn Hale (status: away, about: A soldier.); Ilse)\n",
    );
  });

  it("names a wrong option", () => {
    expect(() => pickSpeakers(turnWith(null), { characters: [{ name: " " }] })).toThrow("characters[0].name");
    expect(() => pickSpeakers(turnWith(null), { provider: "nobody" })).toThrow("provider");
  });
});

describe("detectPresence", () => {
  it("follows the model, and leaves the pinned as they were", async () => {
    const { provider, asked } = model({ Mira: 0, Dorn: 1, Ilse: 1 });
    const result = await detectPresence(turnWith(provider), { present: ["Mira"], pinned: ["m", "Sergeant"] });
    expect([names(result.present), whys(result)]).toEqual([
      ["Mira", "Ilse"],
      ["pinned", "pinned", "model"],
    ]);
    expect(asked()).toHaveLength(1);
  });

  it.each([...SILENT, ["invalid_response", () => model({ Mira: 1 }).provider] as const])(
    "uses the tracker on %s, and without one changes nothing",
    async (reason, provider) => {
      const tracked = await detectPresence(turnWith(provider()), {
        tracker: [{ id: "i", name: "Mira" }, "sergeant", "Bob"],
      });
      expect(tracked).toMatchObject({ by: "tracker", present: characters.slice(1), failure: { reason } });
      const kept = await detectPresence(turnWith(provider()), { present: ["d"] });
      expect(kept).toMatchObject({ by: "unchanged", present: [characters[1]] });
    },
  );

  it("matches nobody by a shared name, and discards a result with nobody present", async () => {
    const twins = [
      { id: 1, name: "Ash" },
      { id: 2, name: "ash" },
      { id: 3, name: "Bo", aliases: ["Ash"] },
    ];
    const options = { characters: twins, present: [2], tracker: ["Ash"] };
    for (const provider of [null, model(() => 0).provider])
      expect(await detectPresence(turnWith(provider), options)).toMatchObject({
        by: "unchanged",
        present: [twins[1]],
      });
  });

  it("tells the model what the tracker saw, and calls a merged reply the narrator's", async () => {
    const { provider, requests } = model();
    await detectPresence(turnWith(provider), { merged: true, tracker: ["d", "Bob"] });
    expect(requests[0]?.state).toMatchObject({
      messages: [{ name: "the narrator" }, { name: "Sam" }],
      facts: { candidates: [{ about: "A thief." }, {}, {}], last_seen_in_scene: ["Dorn Hale", "Bob"] },
    });
  });

  it.each([
    [1_200, 300],
    [700, 100],
    [400, 0],
    [280, undefined],
  ])("fits a budget of %i with abouts of %s", async (tokenBudget, length) => {
    const cast = Array.from({ length: 10 }, (_, index) => ({
      name: `N${index}`,
      description: "x".repeat(900),
    }));
    const { provider, requests } = model(() => 1, { tokenBudget });
    const { failure } = await detectPresence(turnWith(provider), { characters: cast });
    const sent = factsOf(requests[0])?.candidates as { about?: string }[] | undefined;
    expect(sent && (sent[0]?.about?.length ?? 0)).toBe(length);
    expect(failure?.reason).toBe(length === undefined ? "too_large" : undefined);
  });
});
