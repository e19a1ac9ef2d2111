import { describe, expect, it } from "vitest";
import { DecisionClient, type Message } from "yeanay";
import { accessTurn } from "../../../src/turn/for-features/turn-access";
import { onOff, playedChat } from "../../support/turns";

/** Each word of `script` is a turn: capitals are yeses, small letters noes. Gives "+" or "-" and what was asked. */
async function play(template: string, script: string) {
  const chat = playedChat();
  const turns: string[] = [];
  for (const word of script.split(" ")) {
    chat.model.answers = Object.fromEntries(
      [...word].map((letter) => [letter.toUpperCase(), Number(letter < "a")]),
    );
    const text = await chat.next().render(template);
    turns.push((text.startsWith("on") ? "+" : "-") + chat.model.asked().join(""));
    // A swipe after every turn must change nothing.
    expect(await chat.again().render(template)).toBe(text);
  }
  return turns.join(" ");
}

describe("timers", () => {
  it.each([
    ["cooldown:2", "A A A A", "+A - - +A"],
    ["every:3", "_ a A A A", "-A -A - - +A"],
    ["every:4 sticky:1", "A A A A A", "+A + - - +A"],
    ["every:2 cooldown:2", "A A A A", "+A - - +A"],
    ['while:"B"', "A B _ b a", "+A +B +B -B -A"],
    ['until:"B" cooldown:1', "A b B A A", "+A +B -B - +A"],
    ['until:"B" sticky:2', "A b b a", "+A +B +B -A"],
    ['until:"B" sticky:3 cooldown:1', "A B A A", "+A -B - +A"],
    ['sticky:1 until:"B":and cooldown:1', "A b A A", "+A +B - +A"],
    ['until:"B":or sticky:1', "A B b B a", "+A + +B -B -A"],
    ['while:"B" sticky:1', "A b B b a", "+A + +B -B -A"],
    ['while:"B":restrict sticky:2', "A B B a", "+A +B +B -A"],
    ['while:"A"', "A A a a", "+A +A -A -A"],
    ["sticky:0 pictures:1", "A a", "+A -A"],
  ])("%s, answered %s, gives %s", async (modifiers, script, expected) => {
    expect(await play(onOff(`decision:"A" ${modifiers}`), script)).toBe(expected);
  });

  it("merges modifiers across uses", async () => {
    const uses = (...all: string[]) => all.map((modifiers) => onOff(`decision:"A" ${modifiers}`)).join("");
    expect(await play(uses("", "sticky:1", "sticky:2"), "A a a a")).toBe("+A + + -A");
    expect(await play(uses("every:5", "", "every:2"), "a A A")).toBe("-A - +A");
    expect(await play(uses('until:"B"', 'until:"C"'), "A B")).toBe("+A -B");
  });

  it("keeps a choice's option, unsets it in cooldown, and starts nothing for none of these", async () => {
    const chat = playedChat();
    const template =
      '{{#if decision_choice:"M" sticky:1 cooldown:1 == "a"}}a{{else if decision_choice:"M" != "a"}}other{{else}}unset{{/if}}';
    const texts = [];
    for (const M of ["none of these", "a", "none of these", "a", "a"]) {
      chat.model.answers = { M };
      texts.push(await chat.next().render(template));
    }
    expect(texts).toEqual(["other", "a", "a", "unset", "a"]);
  });

  it("runs on through turns that do not use the statement, and holds for a lorebook too", async () => {
    const chat = playedChat({ A: 1 });
    await chat.next().render(onOff('decision:"A" sticky:2'));
    chat.model.answers = { A: 0 };
    chat.next();
    expect(await accessTurn(chat.next()).check("A", "lore")).toMatchObject({
      yes: true,
      status: "held",
      heldBy: "sticky",
    });
    expect(await accessTurn(chat.next()).check("A", "lore")).toMatchObject({
      yes: false,
      status: "evaluated",
    });
  });
});

describe("snapshots", () => {
  it("reads one as a file or a JSON column holds it", async () => {
    const chat = playedChat();
    const first = chat.next();
    await first.render("{{incvar::n}}");
    const count = (snapshot: string) => chat.next({ snapshot }).render("{{incvar::n}}");
    expect(await count(`\uFEFF${JSON.stringify(first.snapshot())}\r\n`)).toBe("2");
    expect([await count("null"), await count("\n")]).toEqual(["1", "1"]);
  });

  const user = (content: string, id?: string): Message => ({ role: "user", content, id });
  const count = async (...chats: Message[][]) => {
    let snapshot: string | undefined;
    let text = "";
    for (const messages of chats) {
      const turn = new DecisionClient().turn({ messages, snapshot });
      text += await turn.render("{{incvar::n}}");
      snapshot = JSON.stringify(turn.snapshot());
    }
    return text;
  };
  const [a, b, c] = [user("a"), user("b"), user("c")];
  const note = { role: "system", content: "Stay in character.", id: "note" };

  it.each<[string, Message[][], string]>([
    ["an edit, with ids", [[user("a", "1")], [user("b", "1")], [user("b", "2")]], "112"],
    ["an edit, without ids", [[a], [a, b], [a, c], [a, c, b]], "1223"],
    [
      "an edit of an older message",
      [
        [a, b],
        [c, b],
      ],
      "11",
    ],
    ["the same text again", [[a], [a, a], [a, a, a]], "123"],
    [
      "a host that passes only the last messages",
      [
        [a, b],
        [b, c],
        [c, a],
      ],
      "123",
    ],
    [
      "a standing instruction at the end",
      [
        [a, note],
        [a, note],
        [a, b, note],
      ],
      "112",
    ],
  ])("tells turns apart given %s", async (_, chats, expected) => {
    expect(await count(...chats)).toBe(expected);
  });

  it("lets a passed variable win", async () => {
    const chat = playedChat();
    await chat.next().render("{{setvar::a::1}}{{setvar::b::1}}");
    expect(await chat.next({ variables: { a: 5, b: undefined } }).render("{{incvar::a}}{{b}}")).toBe("61");
    expect(await chat.next().render("{{a}}")).toBe("6");
  });

  it("keeps what happened after the last reply only", async () => {
    const chat = playedChat({ A: 1 });
    const turn = chat.next();
    await turn.render("{{incvar::n}}");
    await turn.afterReply("First.").render(`{{incvar::n}}${onOff('decision:"A" sticky:5')}`);
    const after = turn.afterReply("Second.");
    expect(await after.render("{{incvar::n}}")).toBe("2");
    expect(turn.afterReply("Second.")).toBe(after);
    expect(after.snapshot()).toEqual(turn.snapshot());
    chat.model.answers = { A: 0 };
    expect(await chat.next().render(`{{n}}${onOff('decision:"A"')}`)).toBe("2off");
  });

  it.each([
    ["sticky:2 cooldown:2", 4_000],
    ['until:"B"', 20_000],
  ])("stays small, and holds no chat text, with a new %s statement each turn", async (modifiers, size) => {
    const chat = playedChat(new Proxy({}, { get: () => 1 }));
    for (let turn = 0; turn < 400; turn++)
      await chat.next().render(`{{incvar::n}}${onOff(`decision:"{{input}}" ${modifiers}`)}`);
    const json = JSON.stringify(chat.next().snapshot());
    expect(json.length).toBeLessThan(size);
    expect(json).not.toContain("Message");
  });

  it("saves only what templates write", async () => {
    const chat = playedChat();
    const first = chat.next({ variables: { docs: "A secret." } });
    await first.render("{{docs}}{{setvar::own::1}}");
    expect(first.variables()).toEqual({ docs: "A secret.", own: "1" });
    expect(JSON.stringify(first.snapshot())).not.toContain("secret");
    expect(await chat.next({ variables: { docs: null } }).render("{{getvar::docs}}{{own}}")).toBe("1");
  });

  it("stores a growing log once, and reports it when it no longer fits", async () => {
    const chat = playedChat();
    const log = async () => {
      const turn = chat.next({ input: "x".repeat(25_000) });
      await turn.render("{{addvar::log::{{input}}}}{{incvar::n}}");
      return {
        size: JSON.stringify(turn.snapshot()).length,
        problems: turn.problems().map(({ code }) => code),
      };
    };
    for (let turn = 1; turn < 10; turn++) await log();
    expect(await log()).toEqual({ size: expect.toSatisfy((size) => size < 252_000), problems: [] });
    expect((await log()).problems).toEqual(["variable_dropped"]);
    expect(await chat.next().render("{{getvar::log}}{{n}}")).toBe("11");
  });

  it.each([
    ['{"version":2,"tu', "cut short"],
    [{ version: 9 }, "a later yeanay"],
    [{}, "turn.snapshot()"],
    [7, "turn.snapshot()"],
    [{ version: 1, turn: "3" }, "turn.snapshot()"],
    [{ version: 2, marks: null }, "turn.snapshot()"],
  ])("goes on without %j, and reports it", async (snapshot, message) => {
    const chat = playedChat();
    const heard: unknown[] = [];
    chat.client.on("problem", (problem) => heard.push(problem));
    const turn = chat.next({ snapshot: snapshot as never });
    expect(await turn.render("{{incvar::n}}")).toBe("1");
    expect(turn.problems()).toEqual([
      { code: "snapshot_damaged", message: expect.stringContaining(message) },
    ]);
    expect(heard).toEqual(turn.problems());
  });

  it("does not use another chat's", async () => {
    const chat = playedChat();
    await chat.next({ chatId: "A" }).render("{{setvar::secret::x}}");
    expect(await chat.next().render("{{secret}}")).toBe("x");
    const other = chat.next({ chatId: "B" });
    expect(await other.render("{{getvar::secret}}")).toBe("");
    expect(other.problems()).toMatchObject([{ code: "snapshot_of_other_chat" }]);
  });
});
