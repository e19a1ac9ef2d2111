import { afterEach, describe, expect, it, vi } from "vitest";
import { DecisionClient, yesNo } from "yeanay";
import { defineProvider } from "yeanay/provider";
import { accessTurn } from "../../../src/turn/for-features/turn-access";
import { onOff, playedChat, scripted } from "../../support/turns";

const on = (statement: string, modifiers = "") => onOff(`decision:"${statement}" ${modifiers}`);
const statuses = (rows: { statement: string; status: string }[]) =>
  rows.map(({ statement, status }) => `${statement} ${status}`);
const nested = `{{#if decision:"A."}}${on("B.")}{{else if decision:"C."}}${on("D.")}${on("E.", "sticky:1")}{{/if}}`;

afterEach(() => void vi.useRealTimers());

describe("what is asked", () => {
  it.each([
    [`{{#if user}}{{else}}${on("A.")}{{/if}}`, []],
    [`{{#if decision:"A." || user}}{{else if decision:"B."}}{{/if}}`, []],
    [onOff('(decision:"A." && !user) || decision:"B."'), ["B."]],
    [`{{// {{#if decision:"A."}}`, []],
    [`{{#if var:unset}}${on("A.")}{{/if}}`, ["A."]],
    [`{{#if "{{getvar::x}}" == "1"}}${on("A.")}{{/if}}`, ["A."]],
    [on("A.") + on("a.") + onOff('decision_choice:"A." == "x"'), ["A.", "a.", "A."]],
    [`{{setvar::x::new}}${on("{{x}} {{incvar::n}}")}${on("{{x}} {{incvar::n}}")}`, ["old 1"]],
    [on("{{getvar::unset}}"), []],
  ])("%s asks %j", async (template, asked) => {
    const chat = playedChat();
    await chat.next({ variables: { x: "old" } }).render(template);
    expect(chat.model.asked()).toEqual(asked);
  });

  it("calls a host function in a statement once", async () => {
    let calls = 0;
    const turn = playedChat({ "Day 1.": 1 }).next({ macros: { day: () => ++calls } });
    expect(await turn.render(on("Day {{day}}."))).toBe("on");
  });

  it("merges options across calls, keeping the first spelling and description", async () => {
    const chat = playedChat({ M: "Very Sad" });
    const turn = chat.next();
    const texts = await Promise.all([
      turn.render(
        onOff('decision_choice:"M" == "Very  Sad" || "{{user}}":"about {{user}}" || "None of these"'),
      ),
      turn.render(
        onOff('" very sad":"cries" == decision_choice:"M" && decision_choice:"M" != "SAM":"other"'),
      ),
    ]);
    expect(texts).toEqual(["on", "on"]);
    const options = [
      { name: "Very Sad", description: "cries" },
      { name: "Sam", description: "about Sam" },
      { name: "none of these" },
    ];
    expect(chat.model.requests.map(({ questions }) => questions)).toEqual([
      [{ kind: "choice", text: "M", options }],
    ]);
  });

  it("asks a choice again, in the same slot, when a later call brings a new option", async () => {
    const chat = playedChat({ M: "none of these" }, {}, { maxStatements: 1 });
    const turn = chat.next();
    await turn.render(onOff('decision_choice:"M" == "a"'));
    chat.model.answers.M = "b";
    expect(await turn.render(onOff('decision_choice:"M" == "b"'))).toBe("on");
  });

  it("asks a local model nested statements only when reached, or when they have timers", async () => {
    const chat = playedChat({ "A.": 1, "B.": 1 }, { batchSize: 1 });
    const turn = chat.next();
    expect(await turn.render(nested)).toBe("on");
    expect(chat.model.asked()).toEqual(["A.", "E.", "B."]);
    expect(statuses(turn.report())).toEqual([
      "A. evaluated",
      "B. evaluated",
      "C. ready",
      "D. ready",
      "E. unanswered",
    ]);
  });
});

describe("batches", () => {
  it("joins calls of one tick however many awaits they take, under fake timers", async () => {
    vi.useFakeTimers();
    const chat = playedChat({ "A.": 1, "B.": 0.4, "C.": 1 });
    const turn = chat.next();
    const late = async () => {
      for (let hop = 0; hop < 40; hop++) await undefined;
      return accessTurn(turn).ask([yesNo("B.")], { source: "agent", threshold: 0.3 });
    };
    const [texts, [answer], lore] = await Promise.all([
      turn.render([on("A."), on("B.")]),
      late(),
      accessTurn(turn).check("C.", "lore"),
    ]);
    expect([texts, answer?.yes, lore.yes]).toEqual([["on", "off"], true, true]);
    expect(chat.model.requests).toHaveLength(1);
    expect(chat.model.asked().sort()).toEqual(["A.", "B.", "C."]);
    expect(vi.getTimerCount()).toBe(0);
  });

  it("sends a plan with the next batch, after which rendering asks nothing", async () => {
    const chat = playedChat({ "A.": 1, "B.": 1 });
    const turn = chat.next();
    turn.plan(nested);
    await new Promise((resolve) => setTimeout(resolve));
    expect(chat.model.requests).toHaveLength(0);
    await accessTurn(turn).check("Lore.", "lore");
    expect(await turn.render(nested)).toBe("on");
    expect(chat.model.requests).toHaveLength(1);
  });

  it("gives another depth, state or provider a request of its own", async () => {
    const [chat, other] = [playedChat(), scripted()];
    chat.next();
    const { ask } = accessTurn(chat.next());
    const calls = [
      {},
      { depth: 50 },
      { depth: 1 },
      { state: { kind: "data", value: 1 } as const },
      { provider: other.provider },
    ];
    await Promise.all(calls.map((call) => ask([yesNo("A.")], { source: "feature", ...call })));
    expect([chat.model.requests.length, other.requests.length]).toEqual([3, 1]);
  });

  it("writes variables in the order of the calls", async () => {
    const turn = playedChat({ "A.": 1 }).next();
    const texts = await Promise.all([
      turn.render('{{#if decision:"A."}}{{setvar::x::1}}{{/if}}'),
      turn.render("{{x}}"),
    ]);
    expect(texts).toEqual(["", "1"]);
  });
});

describe("the budget", () => {
  it("goes to the prompt first, by priority and then order, and spares features", async () => {
    const chat = playedChat(
      { "A.": 1, "B.": 1, "C.": 1, "D.": 1, "L.": 1, "G.": 1 },
      {},
      { maxStatements: 2 },
    );
    const turn = chat.next();
    const access = accessTurn(turn);
    const [lore, shared, texts, [agent]] = await Promise.all([
      access.render(on("L.", "priority:high"), "lore"),
      access.check("B.", "lore"),
      turn.render([on("A.", "priority:low"), on("B."), on("C."), on("D.", "priority:high")]),
      access.ask([yesNo("G.")], { source: "agent" }),
    ]);
    expect([lore, shared.yes, texts, agent?.yes]).toEqual(["off", true, ["off", "on", "off", "on"], true]);
    expect(turn.report().find(({ statement }) => statement === "C.")).toMatchObject({
      status: "dropped",
      reason: "over_budget",
    });
  });

  it("is 32 by default, counts cached answers, and is fresh after the reply", async () => {
    const names = Array.from({ length: 33 }, (_, index) => `S${index}.`);
    const chat = playedChat(Object.fromEntries(names.map((name) => [name, 1])));
    const sections = names.map((name) => on(name));
    await chat.next().render(sections);
    const turn = chat.again();
    expect((await turn.render(sections)).lastIndexOf("on")).toBe(31);
    expect(await turn.afterReply("Hello.").render(on("S32."))).toBe("on");
    expect(chat.model.requests).toMatchObject([
      { state: { messages: [{ name: "Sam" }, { name: "Mira", content: "Hello." }] } },
    ]);
  });

  it("gives a held statement no slot", async () => {
    const chat = playedChat({ "A.": 1, "B.": 1 }, {}, { maxStatements: 1 });
    const sections = [on("A.", "sticky:1"), on("B.")];
    expect(await chat.next().render(sections)).toEqual(["on", "off"]);
    expect(await chat.next().render(sections)).toEqual(["on", "on"]);
  });
});

describe("waiting", () => {
  const slowTurn = (options: object, settings = {}) => {
    vi.useFakeTimers();
    const answer = () =>
      new Promise<{ probability: number }[]>((resolve) => setTimeout(resolve, 600, [{ probability: 1 }]));
    const provider = defineProvider({ id: "slow", settings: { batchSize: 1, ...settings }, answer });
    return new DecisionClient({ provider }).turn({
      messages: [{ role: "user", content: "Hi." }],
      ...options,
    });
  };
  const twoRounds = `{{#if decision:"A."}}a${on("B.")}{{/if}}`;

  it("has one deadline for all rounds, keeps what arrived, and starts anew after the reply", async () => {
    const turn = slowTurn({ deadlineMs: 1_000 });
    const before = turn.render(twoRounds);
    await vi.advanceTimersByTimeAsync(1_000);
    expect(await before).toBe("aoff");
    expect(turn.report()[1]).toMatchObject({ status: "unanswered", reason: "timeout" });
    const after = turn.afterReply("Hello.").render(on("B."));
    await vi.advanceTimersByTimeAsync(600);
    expect(await after).toBe("on");
  });

  it("charges a provider's default deadline for every round, but not for the host's own work", async () => {
    const turn = slowTurn({}, { deadlineMs: 1_500 });
    const first = turn.render(on("C."));
    await vi.advanceTimersByTimeAsync(60_000);
    const second = turn.render(twoRounds);
    await vi.advanceTimersByTimeAsync(900);
    expect([await first, await second]).toEqual(["on", "aoff"]);
  });

  it("renders the defaults when cancelled", async () => {
    const controller = new AbortController();
    const turn = slowTurn({ signal: controller.signal });
    const text = turn.render(on("A."));
    await vi.advanceTimersByTimeAsync(10);
    controller.abort();
    expect(await text).toBe("off");
    expect(turn.report()[0]?.reason).toBe("cancelled");
  });

  it("defers a thinking model until after the reply", async () => {
    const turn = playedChat({ "A.": 1 }, { thinks: true }).next();
    expect(statuses(turn.preview(on("A.")))).toEqual(["A. deferred"]);
    expect([await turn.render(on("A.")), await turn.afterReply("Hello.").render(on("A."))]).toEqual([
      "off",
      "on",
    ]);
    expect(turn.report()).toMatchObject([
      { phase: "beforeReply", status: "deferred" },
      { phase: "afterReply", status: "evaluated" },
    ]);
  });

  it("sees the reply once when the host has pushed it onto its own array", async () => {
    const { client, model, messages } = playedChat();
    messages.push({ role: "user", content: "Hi." });
    const turn = client.turn({ messages });
    messages.push({ role: "assistant", content: "Hello." });
    const after = turn.afterReply("Hello.");
    await after.render(on("A."));
    expect(model.requests[0]?.state).toMatchObject({ messages: [{ content: "Hi." }, { content: "Hello." }] });
    expect(accessTurn(after).chat).toHaveLength(2);
  });
});

describe("for authors and hosts", () => {
  it("reports source, place and numbers", async () => {
    const turn = playedChat({ "A.": 0.4 }).next({ threshold: 0.3 });
    await turn.render(`\n${on("A.")}`);
    expect(turn.report()).toMatchObject([
      {
        source: "prompt",
        place: { line: 2, column: 7 },
        yes: true,
        probability: 0.4,
        threshold: 0.3,
        timeMs: expect.any(Number),
      },
    ]);
  });

  it("reports statements as unavailable without a provider", async () => {
    const turn = playedChat().next({ provider: null });
    expect(await turn.render(on("A."))).toBe("off");
    expect(turn.report()).toMatchObject([{ status: "unavailable", reason: "no_provider" }]);
  });

  it("previews without asking or taking a slot", async () => {
    const chat = playedChat({ "C.": 1 }, {}, { maxStatements: 1 });
    const turn = chat.next();
    expect(statuses(turn.preview(on("A.") + on("B.")))).toEqual(["A. ready", "B. dropped"]);
    expect(await turn.render(on("C."))).toBe("on");
    expect(statuses(turn.preview(on("C.")))).toEqual(["C. cached"]);
    expect(chat.model.asked()).toEqual(["C."]);
  });

  it("tries a template, explains its branches and saves nothing", async () => {
    const chat = playedChat({ "A.": 0, "B.": 1 });
    const turn = chat.next();
    const before = turn.snapshot();
    const trial = await turn.trial(
      '{{#if decision:"A."}}a{{else if decision:"B." sticky:2}}{{incvar::n}}{{else}}c{{/if}}',
    );
    expect(trial.text).toBe("1");
    expect(trial.branches.map(({ outcome }) => outcome)).toEqual(["false", "taken", "unreached"]);
    expect(statuses(trial.statements)).toEqual(["A. evaluated", "B. evaluated"]);
    expect([turn.snapshot(), turn.report(), statuses(turn.preview(on("B.")))]).toEqual([
      before,
      [],
      ["B. ready"],
    ]);
  });

  it("gives a host with its own engine every answer, nested ones too", async () => {
    const turn = playedChat({ "A.": 0, "B.": 1, "Mira's mood": "sad" }, { batchSize: 1 }).next();
    const plan = turn.plan([nested, onOff(`decision_choice:"{{char}}'s mood" == "sad"`)]);
    expect(plan.statements.map(({ status }) => status)).toEqual(Array(6).fill("ready"));
    const answers = await plan.answers();
    expect(["A.", " B. ", "C.", "Other."].map(answers.yes)).toEqual([false, true, undefined, undefined]);
    expect(answers.choice("{{char}}'s mood")).toBe("sad");
    expect(['decision:"B." && char == "Mira"', 'decision:"A."', '"'].map(answers.test)).toEqual([
      true,
      false,
      false,
    ]);
  });

  it.each([
    ["maxStatements", () => new DecisionClient({ maxStatements: 256 })],
    ["cache.store", () => new DecisionClient({ cache: { store: {} as never } })],
    ["messages", () => new DecisionClient().turn({} as never)],
    ["characters[0].name", () => playedChat().next({ characters: [{} as never] })],
    ["variables.a", () => playedChat().next({ variables: { a: {} as never } })],
    ["provider", () => playedChat().next({ provider: "other" })],
    [
      "template[1]",
      () =>
        playedChat()
          .next()
          .render(["", 1 as never]),
    ],
    [
      "reply",
      () =>
        playedChat()
          .next()
          .afterReply(undefined as never),
    ],
  ])("throws at once for a wrong %s", (option, act) => {
    expect(act).toThrow(`Invalid option "${option}"`);
  });
});
