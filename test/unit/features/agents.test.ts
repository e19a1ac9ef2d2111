import { describe, expect, it } from "vitest";
import { type Agent, gateAgents } from "yeanay/features";
import { chat, model, SILENT, turnOf, whys } from "./support";

const messages = chat("Sam: A DRAGON!", "Mira: Where?", "Sam: Up there.", "Mira: I see it.", "Sam: Run.");

describe("gateAgents", () => {
  it("skips only on a real no, and passes the host's objects through", async () => {
    const { provider, requests } = model({ "Mira fights": 0.9, sleeps: 0.1 });
    const agents = [
      { id: "a", activationQuestion: "{{char}} fights.", own: 1 },
      { id: "b", activationQuestion: "Sam sleeps.", own: 2 },
      { id: "c", activationQuestion: "Unknown.", own: 3 },
      { id: "d", activationQuestion: " ", own: 4 },
    ];
    const result = await gateAgents(turnOf(provider), agents);
    expect(whys(result)).toEqual(["yes", "no", "unanswered", "no_question"]);
    expect(result.run.map(({ own }) => own)).toEqual([1, 3, 4]);
    expect(result.run[0]).toBe(agents[0]);
    expect(requests).toHaveLength(1);
  });

  it.each(SILENT)("runs the agent on %s, but still applies keywords", async (reason, provider) => {
    const result = await gateAgents(turnOf(provider()), [
      { activationQuestion: "A fight starts." },
      { activationQuestion: "A fight starts.", activationKeywords: ["sword"] },
    ]);
    expect(whys(result)).toEqual(["unanswered", "no_keyword"]);
    expect(result.run).toHaveLength(1);
    expect(result.outcomes[0]?.answer?.reason).toBe(reason);
  });

  it("looks for keywords within the scan depth, in any case", async () => {
    const agents = [5, 4].map((depth) => ({
      activationKeywords: ["", " Dragon "],
      activationScanDepth: depth,
    }));
    expect(whys(await gateAgents(turnOf(null, { messages }), agents))).toEqual(["no_question", "no_keyword"]);
  });

  it.each<[Agent, string]>([
    [{ runInterval: 4, lastRunMessageId: 2 }, "no"],
    [{ runInterval: 5, lastRunMessageId: "2" }, "too_soon"],
    [{ runInterval: 100 }, "no"],
    [{ runInterval: 100, lastRunMessageId: "gone" }, "no"],
    [{ activationMaxSkip: 4, lastRunMessageId: 2 }, "bypassed"],
    [{ activationMaxSkip: 5, lastRunMessageId: 2 }, "no"],
    [{ activationMaxSkip: 100 }, "bypassed"],
    [{ activationMaxSkip: 100, lastRunMessageId: "gone" }, "bypassed"],
  ])("counts the reply once, on either side of it: %j", async (settings, why) => {
    const turn = turnOf(model(() => 0).provider, { messages });
    const agents = [{ ...settings, activationQuestion: "A fight starts." }];
    expect(whys(await gateAgents(turn, agents))).toEqual([why]);
    expect(whys(await gateAgents(turn.afterReply("We run."), agents))).toEqual([why]);
  });

  it("keeps an agent's threshold to itself, and sends one request for each depth", async () => {
    const { provider, requests } = model(() => 0.3);
    const turn = turnOf(provider, { messages });
    const activationQuestion = "A fight starts.";
    const [text, result] = await Promise.all([
      turn.render('{{#if decision:"A fight starts."}}on{{else}}off{{/if}}'),
      gateAgents(turn, [
        { activationQuestion, activationThreshold: 0.3 },
        { activationQuestion },
        { activationQuestion, activationScanDepth: 2 },
      ]),
    ]);
    expect([text, ...whys(result)]).toEqual(["off", "yes", "no", "no"]);
    expect(requests.map(({ statements }) => statements.length)).toEqual([1, 1]);
  });

  it("gates each phase on its own side of the reply", async () => {
    const { provider } = model((_, state) => Number(JSON.stringify(state).includes("We fight.")));
    const turn = turnOf(provider);
    const phases = ["pre_generation", "parallel", "post_processing"] as const;
    const agents = phases.map((phase) => ({ phase, activationQuestion: "A fight starts." }));
    expect(whys(await gateAgents(turn, agents))).toEqual(["no", "no", "other_phase"]);
    expect(whys(await gateAgents(turn.afterReply("We fight."), agents))).toEqual([
      "other_phase",
      "other_phase",
      "yes",
    ]);
  });

  it.each<Agent>([
    { activationThreshold: 0.99 },
    { activationScanDepth: 0 },
    { activationMaxSkip: 101 },
    { runInterval: 1.5 },
    { activationQuestion: "x".repeat(501) },
    { activationKeywords: Array(101).fill("x") },
    { phase: "later" as never },
  ])("names an invalid setting, case %#", async (agent) => {
    expect(() => gateAgents(turnOf(null), [agent])).toThrow(`agents[0].${Object.keys(agent)[0]}`);
    const { outcomes } = await gateAgents(turnOf(null), [{}, agent]);
    expect(outcomes[1]?.problem).toContain(`agents[1].${Object.keys(agent)[0]}`);
  });
});
