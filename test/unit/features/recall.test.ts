import { afterEach, describe, expect, it, vi } from "vitest";
import { recallMemories } from "yeanay/features";
import { defineProvider, type State } from "yeanay/provider";
import { chat, factsOf, model, SILENT, turnOf, whys } from "./support";

/** Each memory holds the probability that it gets, as in "p=0.9". */
function judge(statement: string, state: State) {
  const listed = factsOf({ state })?.memories as { text: string }[] | undefined;
  const text = listed ? listed[Number(/\d+/.exec(statement)) - 1]?.text : statement;
  const [, probability] = /p=([\d.]+)/.exec(text ?? "") ?? [];
  return probability === undefined ? undefined : Number(probability);
}
const notes = (...summaries: string[]) => summaries.map((summary) => ({ summary }));
const summaries = ({ recalled }: { recalled: { memory: { summary: string } }[] }) =>
  recalled.map(({ memory }) => memory.summary);

afterEach(() => vi.useRealTimers());

describe("recallMemories", () => {
  it.each([255, 1])("keeps the best that pass, at a batch size of %i", async (batchSize) => {
    const turn = turnOf(model(judge, { batchSize }).provider);
    const result = await recallMemories(turn, {
      memories: notes("p=0.6", "p=0.1", "p=0.9", "p=0.7"),
      maxScenes: 2,
    });
    expect(summaries(result)).toEqual(["p=0.9", "p=0.7"]);
    expect(whys(result)).toEqual(["outranked", "no", "yes", "yes"]);
    expect(summaries(await recallMemories(turn, { memories: notes("p=0.2") }))).toEqual([]);
  });

  it("puts failed and oversized memories after the model's picks, in the host's order", async () => {
    const huge = `p=1 ${"x".repeat(20_000)}`;
    const result = await recallMemories(turnOf(model(judge).provider), {
      memories: notes(huge, "p=0", "silent", "late", "p=0.6"),
    });
    expect(summaries(result)).toEqual(["p=0.6", huge, "silent"]);
    expect(whys(result)).toEqual(["fallback", "no", "fallback", "outranked", "yes"]);
    expect(result.outcomes[0]?.answer?.reason).toBe("too_large");
  });

  it.each(SILENT)("follows the host's ranking on %s", async (reason, provider) => {
    const scene = {
      summary: "a",
      messages: chat(..."12345".split("").map((n) => `Sam: ${n}`)),
      ranking: [4],
    };
    const result = await recallMemories(turnOf(provider()), { memories: [scene, ...notes("b", "c", "d")] });
    expect([summaries(result), result.failure?.reason]).toEqual([["a", "b", "c"], reason]);
    expect(result.recalled[0]?.excerpt.map(({ id }) => id)).toEqual([3, 4, 5]);
  });

  it("never sends what one of the responders may not access", async () => {
    const { provider, requests } = model(judge);
    const memories = [
      { summary: "secret p=1", knownTo: ["Mira"] },
      { summary: "secret vetoed p=1" },
      { summary: "secret broken p=1" },
      {
        summary: "shared p=1",
        knownTo: ["mira", "Dorn"],
        messages: [{ role: "user", content: "secret", hidden: true }],
      },
    ];
    const result = await recallMemories(turnOf(provider), {
      memories,
      responders: ["Mira", "Dorn"],
      canAccess({ summary }, name) {
        if (summary.includes("broken")) throw new Error("The database is down.");
        return !(summary.includes("vetoed") && name === "Dorn");
      },
    });
    expect(whys(result)).toEqual(["no_access", "no_access", "no_access", "yes"]);
    expect(JSON.stringify(requests)).not.toContain("secret");
  });

  it("shortlists 24, and keeps each batch within 24 items and the budget", async () => {
    const memories = notes(...Array.from({ length: 40 }, (_, index) => `p=0 ${index} ${"x".repeat(200)}`));
    const messages = chat(...Array(9).fill(`Sam: ${"word ".repeat(100)}`));
    const sizes = async (tokenBudget: number, maxScenes: number) => {
      const { provider, requests } = model(judge, { tokenBudget });
      await recallMemories(turnOf(provider, { messages }), { memories, maxScenes });
      return requests.map(
        ({ state, statements }) => `${state.kind === "chat" && state.messages.length}+${statements.length}`,
      );
    };
    expect(await sizes(30_000, 3)).toEqual(["4+24"]);
    expect(await sizes(30_000, 30)).toEqual(["4+24", "4+6"]);
    expect(await sizes(1_000, 3)).toEqual(["2+12", "2+12"]);
  });

  it.each<[Record<number, number>, number[]]>([
    [{ 5: 0.9 }, [4, 6]],
    [{ 1: 0.9 }, [1, 3]],
    [{ 5: 0.9, 9: 0.6 }, [4, 9]],
    [{ 2: 0.9, 12: 0.8, 10: 0.6 }, [1, 10]],
    [{ 13: 1 }, []],
  ])("quotes around the messages that pass: %j", async (scores, ends) => {
    const messages = chat(...Array.from({ length: 14 }, (_, index) => `Sam: p=${scores[index + 1] ?? 0}`));
    const { recalled } = await recallMemories(turnOf(model(judge).provider), {
      memories: [{ summary: "p=1", messages }],
    });
    const ids = recalled[0]?.excerpt.map(({ id }) => id) ?? [];
    expect([...ids.slice(0, 1), ...ids.slice(-1)]).toEqual(ends);
  });

  it("gives a pass 25 s at most, and both 40 s", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    const provider = defineProvider({
      id: "stalls",
      settings: { timeLimitMs: 30_000 },
      answer({ settle }) {
        settle(0, { probability: 1 });
        return new Promise(() => {});
      },
    });
    const memories = [{ summary: "a", messages: chat("Sam: 1", "Sam: 2") }, { summary: "b" }];
    const startedAt = performance.now();
    const recalling = recallMemories(turnOf(provider), { memories }).then((result) => ({
      result,
      ms: performance.now() - startedAt,
    }));
    await vi.advanceTimersByTimeAsync(60_000);
    const { result, ms } = await recalling;
    expect([whys(result), result.failure?.reason, Math.round(ms / 1_000)]).toEqual([
      ["yes", "fallback"],
      "timeout",
      40,
    ]);
  });
});
