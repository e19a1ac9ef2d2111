import { expect, test } from "vitest";
import { buildWindow, DecisionClient } from "yeanay";
import { gateAgents, scanLorebook } from "yeanay/features";
import { onOff, playedChat } from "../../support/turns";
import { turnOf } from "../features/support";

const said = (content: string) => ({ messages: [{ role: "user", content }] });

test.each([
  ["doubling variables", `{{setvar::a::xxxxxxxx}}${"{{setvar::a::{{a}}{{a}}}}".repeat(18)}{{a}}`],
  ["a card that repeats itself", "{{description}}"],
])("a book of %s is held to one limit, and its plain entries still render", async (_, content) => {
  const turn = turnOf(null, {
    characters: [{ name: "Mira", description: `Some words. ${"{{description}}".repeat(40)}` }],
  });
  const entries = [...Array(100).fill(content), "{{char}} is here."].map((text) => ({
    constant: true,
    content: text,
  }));
  const { texts, outcomes } = await scanLorebook(turn, { entries, recursiveScanning: true });
  expect(texts.join("").length).toBeLessThan(2 ** 24);
  expect([outcomes[99]?.problem, texts.at(-1)]).toEqual([expect.stringContaining("limit"), "Mira is here."]);
});

test("an agent whose question is past a limit runs", async () => {
  const turn = turnOf(null, { characters: [{ name: "Mira", description: "{{description}}".repeat(200) }] });
  expect((await gateAgents(turn, [{ activationQuestion: "{{description}}" }])).outcomes).toMatchObject([
    { run: true, why: "unanswered" },
  ]);
});

test("accents are not stacked beyond what normalises in linear time", () => {
  expect(buildWindow(said(`a${"\u0301\u0316".repeat(50_000)}b`).messages).messages[0]?.content).toHaveLength(
    32,
  );
});

test("a long paste is searched whole by many tests", async () => {
  const turn = new DecisionClient().turn(said(`needle ${"hay ".repeat(83_000)}`));
  expect(await turn.render(onOff('input contains "needle"').repeat(100))).toBe("on".repeat(100));
  expect(turn.problems()).toEqual([]);
});

test.each(["{{input}}", "{{lastMessage}}", onOff('decision:"{{input}}"')])(
  "a paste that takes %s past a limit is cut, and reported",
  async (template) => {
    const turn = new DecisionClient().turn(said("hay ".repeat(250_000)));
    await expect(turn.render(template.repeat(100))).resolves.toBeTruthy();
    expect(turn.problems()).toMatchObject([{ code: "chat_text_cut" }]);
  },
);

test.each([150, 20_000])("calls of one tick that are %i awaits apart make one request", async (awaits) => {
  const chat = playedChat({ A: 1, B: 1 });
  const turn = chat.next();
  const late = async () => {
    for (let count = 0; count < awaits; count++) await undefined;
    return turn.render(onOff('decision:"B"'));
  };
  await Promise.all([turn.render(onOff('decision:"A"')), late()]);
  expect(chat.model.requests).toHaveLength(1);
});

test("options that a choice has no room for are reported", async () => {
  const turn = playedChat().next();
  await turn.render(
    onOff(`decision_choice:"M" == ${Array.from({ length: 300 }, (_, at) => `"o${at}"`).join(" || ")}`),
  );
  expect(turn.problems()).toMatchObject([{ code: "options_dropped" }]);
});

test("a paste does not cost a book its entries", async () => {
  const turn = turnOf(null, said(`${"hay ".repeat(83_000)}needle`));
  const entries = Array(500).fill({ constant: true, content: onOff('input contains "needle"') });
  expect(new Set((await scanLorebook(turn, { entries })).texts)).toEqual(new Set(["on"]));
  expect(turn.problems()).toMatchObject([{ code: "chat_text_cut" }]);
});
