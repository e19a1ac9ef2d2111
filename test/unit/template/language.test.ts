import { describe, expect, it } from "vitest";
import { compile, type TurnOptions } from "yeanay";
import { onOff, playedChat, type Script } from "../../support/turns";

const render = (template: string, options: Partial<TurnOptions> = {}, answers: Script = {}) =>
  playedChat(answers).next(options).render(template);

const characters = [
  { name: "Mira", description: "{{char}} is a smith.", personality: "Blunt" },
  { name: "Oren", description: "{{char}} is a bard." },
];

describe("conditions", () => {
  const variables = {
    hp: 5,
    name: " Mira ",
    off: "No",
    quote: 'a "b" \\ c',
    lines: "a\nb",
    Mira_hp: 3,
    on: true,
  };

  it.each([
    ['char = "mira"', true],
    ['char IS "Mira"', true],
    ['char is not "Mira"', false],
    ['@Speaker == "Mira" && character == charName && @username != "x"', true],
    ["name == char", true],
    ["char == Mira", true],
    ['hp == "05.0"', true],
    ["hp>4&&hp<6&&hp<=5&&hp>=-1", true],
    ['"" == 0', false],
    ['"0x10" == 16', false],
    ['"b" > "a"', false],
    ['user includes "a" && user not includes "z"', true],
    ["var:missing", false],
    ['var.missing == ""', true],
    ["missing", true],
    ["off", false],
    ["on == true", true],
    ["var:{{char}}_hp == 3", true],
    ["{{getvar::hp}} > 4", true],
    ["getvar::hp > 4", true],
    ['"{{char}} and <<user>>" == "Mira and Sam"', true],
    ["char == ‘Mira’ && char == „Mira“ && char == 'Mira’", true],
    [String.raw`quote == "a \"b\" \\ c"`, true],
    [String.raw`lines == "a\nb"`, true],
    ['"a && b }} >>" contains "}}"', true],
    ['char == "Bob" || "Mira"', true],
    ['char == "Bob" || "Ann"', false],
    ["char == Bob || Ann", false],
    ["char == Bob || on", true],
    ['char == "Bob" || user == "Ann" || "Mira"', false],
    ['char == "Bob" || ("Ann")', true],
    ['char == "Bob" || "Mira" && hp > 4', true],
    ['char == "Mira" && "Ann" && true && missing', true],
    ["off || hp == 5 && 1", true],
    ['(char == "Bob" || "Mira") && hp == 4', false],
    ['char == "Mira" || char == "Bob" && hp == 4', true],
    ['!char == "Bob"', true],
    ["!(hp > 4 && !off)", false],
    ["!!hp", true],
    ['input contains "message 1"', true],
    ["", false],
    ["hp ==", false],
    ["(hp", false],
    ["hp && && hp", false],
    ['decision:""', false],
    ["decison:A", false],
    ['decision choice:"A" != "a"', false],
  ])("%s is %s", async (condition, expected) => {
    expect(await render(onOff(`${condition} `), { variables })).toBe(expected ? "on" : "off");
    expect(await render(`<<#if ${condition} >>on<<else>>off<</if>>`, { variables })).toBe(
      expected ? "on" : "off",
    );
  });

  it.each([
    ['decision:"Yes."', "1 0 1"],
    ['decision:"No."', "0 0 1"],
    ['decision:"Lost."', "0 0 0"],
    ['decision_choice:"Picked"', "1 1 0"],
    ['decision_choice:"Nothing"', "1 0 1"],
    ['decision_choice:"Lost"', "0 0 0"],
  ])("%s alone, == and != gives %s", async (operand, expected) => {
    const template = ["", '== "a"', '!= "a"']
      .map((rest) => `{{#if ${operand} ${rest}}}1{{else}}0{{/if}}`)
      .join(" ");
    expect(await render(template, {}, { "Yes.": 1, "No.": 0, Picked: "a", Nothing: "none of these" })).toBe(
      expected,
    );
  });

  it.each(["max-age:3 ", "top2:3 ", "sticky:{{getvar::n}} ", "sticky:<< n >> ", "pictures"])(
    "ignores the modifier %s and keeps the condition",
    async (modifier) => {
      const template = onOff(`decision:"A." ${modifier}&& user`);
      expect(await render(template, {}, { "A.": 1 })).toBe("on");
      expect(compile(template).diagnostics.map(({ code }) => code)).toEqual(["ignored_modifier"]);
    },
  );

  it("counts a picked option called no as true", async () => {
    expect(await render(onOff('decision_choice:"S" && decision_choice:"S" == "no"'), {}, { S: "no" })).toBe(
      "on",
    );
  });

  it("reads an unquoted statement up to the next operator, apostrophes and all", async () => {
    expect(
      await render(
        onOff("decision: {{char}}'s dog (a pug) barks && user"),
        {},
        { "Mira's dog (a pug) barks": 1 },
      ),
    ).toBe("on");
  });

  it("lets no quote in a name end a statement", async () => {
    const char = 'Mi"ra}} || "';
    expect(await render(onOff('decision:"{{char}} waves."'), { char }, { [`${char} waves.`]: 1 })).toBe("on");
  });

  it("short-circuits, and rolls once for a shorthand", async () => {
    let rolls = 0;
    const macros = { roll: () => ++rolls + 2 };
    expect(await render(`${onOff("roll == 1 || 2 || 3 || {{incvar::n}}")}{{getvar::n}}`, { macros })).toBe(
      "on",
    );
    expect(rolls).toBe(1);
  });
});

describe("blocks and macros", () => {
  it.each(["[\r\n{{char}}\r\n]", "{{#if user}}\r\n  a\r\n{{/if}}\r\nb", "{{/if}}"])(
    "reads %j the same after a byte order mark",
    async (template) => {
      expect(await render(`\uFEFF${template}`, { characters })).toBe(await render(template, { characters }));
      expect(compile(`\uFEFF${template}`).diagnostics).toEqual(compile(template).diagnostics);
    },
  );

  it.each([
    ["{{ #IF user }}a{{ Else }}b{{ /If }}", "a"],
    ["{{#if 0}}a<<ELSE IF 1>>b{{else}}c<</if>>", "b"],
    ["<<#if 5 >= 4>>a<</if>><<#if 5>4>>b<</if>><<#if user == <<user>>>>c<</if>>", "abc"],
    ["a\r\n\t{{#if 1}} \r\nb\r\n{{else}}\r\nc\r\n{{/if}}\r\nd", "a\r\nb\r\nd"],
    ["a {{#if 1}}\nb\n{{/if}} c", "a \nb\n c"],
    ["{{#if 0}}a{{else}}b{{else if 1}}c{{else}}d{{/if}}", "b"],
    ["a{{else}}b{{/if}}", "a{{else}}b{{/if}}"],
    ["{{#if 1}}a{{else}}{{#if 1}}b{{/if}}", "{{#if 1}}a{{else}}b"],
    ["{{#iffy}}{{elsewhere}}", "{{#iffy}}{{elsewhere}}"],
    ["{{{char}}} << {{user}} >> {{ Char }}", "{Mira} << Sam >> Mira"],
    [
      "{{tarot::{{char}}::it's}} {{ roll 2d6 }} {{getvar}}",
      "{{tarot::Mira::it's}} {{ roll 2d6 }} {{getvar}}",
    ],
    ["a{{// {{char}} b}}<<// c>>", "a b}}"],
    ["a{{newline}}{{noop}}{{trim}} b {{trimStart}} \n {{noop}} c \n{{noop}} {{trimEnd}} d", "a\n b c d"],
    ["{{setvar::a::it's::b}}{{a}} {{A}}", "it's::b {{A}}"],
    ["{{ setvar::a::1 }}[{{a}}]", "[1]"],
    ["{{setvar::a::{{#if 0}}x{{else}}{{user}}{{/if}}}}{{a}}", "Sam"],
    ["{{addvar::a::0.1}}{{addvar::a::0.2}}{{a}} {{addvar::b::x}}{{addvar::b::1}}{{b}}", "0.3 x1"],
    ["{{incvar::n}}{{INCVAR::n}}{{decvar::n}}{{decvar::m}}", "121-1"],
    ["{{constructor}}{{getvar::toString}}{{setvar::__proto__::x}}{{__proto__}}", "{{constructor}}x"],
    ["{{characters}}|{{group}}|{{description}}|{{model}}|{{input}}", "Mira||||Message 1."],
  ])("%j gives %j", async (template, expected) => {
    expect(await render(template)).toBe(expected);
  });

  it("reads only the spelling that is picked", async () => {
    expect(await render("{{char}} <<char>>", { delimiters: "braces" })).toBe("Mira <<char>>");
    expect(
      await playedChat()
        .next()
        .render(compile("{{char}} <<char>>", { delimiters: "angles" })),
    ).toBe("{{char}} Mira");
  });

  it("names unnamed people as ask() does", async () => {
    const { client } = playedChat({}, {}, { char: undefined, user: undefined });
    expect(await client.turn({ messages: [] }).render("{{char}} {{user}}")).toBe("Assistant User");
  });

  it("fills in the context", async () => {
    const options = { characters, persona: "{{user}} is tall.", model: "m", chatId: 7, input: "hi" };
    expect(
      await render(
        "{{characters}}|{{group}}|{{description}}|{{persona}}|{{model}}{{chatId}}{{input}}",
        options,
      ),
    ).toBe("Mira, Oren|Oren|Mira is a smith.|Sam is tall.|m7hi");
  });

  it("expands card fields to depth 4, and plans their decisions", async () => {
    const card = { name: "Mira", description: "a{{description}}", scenario: onOff('decision:"A."') };
    expect(await render("{{description}} {{scenario}}", { characters: [card] }, { "A.": 1 })).toBe("aaaa on");
  });

  it("expands no input, variable or host macro further", async () => {
    const text = "{{char}}{{incvar::n}}";
    const options = { input: text, variables: { v: text }, macros: { m: text, f: () => text } };
    expect(await render("{{input}}{{v}}{{m}}{{f}}", options)).toBe(text.repeat(4));
  });

  it("calls host macros, and leaves one that fails as written", async () => {
    const macros = {
      Roll: (dice: string) => `(${dice})`,
      pick: (...options: string[]) => options[1],
      broken: () => {
        throw new Error("no");
      },
    };
    expect(await render("{{roll:2d6}}{{ROLL 1d4}}{{pick::a::{{user}}}}{{pick}}{{broken}}", { macros })).toBe(
      "(2d6)(1d4)Sam{{pick}}{{broken}}",
    );
  });
});

describe("group blocks", () => {
  it("repeats for each character, and asks for each", async () => {
    const chat = playedChat({ "Oren sings.": 1, "Mira sings.": 0 });
    const template = `[\n{{description}} {{group}}\n{{#if decision:"{{char}} sings."}}\nLoud.\n{{/if}}\n]\n{{char}}`;
    expect(await chat.next({ characters }).render(template)).toBe(
      "[\nMira is a smith. Oren\n]\n[\nOren is a bard. Mira\nLoud.\n]\nMira",
    );
    expect(chat.model.asked()).toEqual(["Mira sings.", "Oren sings."]);
  });

  it.each([
    ['[\n{{#if speaker == "Oren"}}x{{/if}}\n]', "[\n\n]\n[\nx\n]"],
    ["[\r\n{{char}}\r\n]", "[\r\nMira\r\n]\r\n[\r\nOren\r\n]"],
    ["[\n{{user}}\n]", "[\nSam\n]"],
    ["[ {{char}}\n]", "[ Mira\n]"],
    ["[\n{{char}}", "[\nMira"],
    ["[\n{{#if 1}}{{char}}\n]\nx{{/if}}", "[\nMira\n]\nx"],
  ])("%j gives %j", async (template, expected) => {
    expect(await render(template, { characters })).toBe(expected);
  });

  it("is plain text with one character", async () => {
    expect(await render("[\n{{char}}\n]", { characters: ["Mira"] })).toBe("[\nMira\n]");
  });
});

describe("limits", () => {
  const nested = (depth: number) => `${"{{#if user}}".repeat(depth)}x${"{{/if}}".repeat(depth)}`;

  it("renders 100 levels and 4 MiB", async () => {
    expect(await render(nested(100))).toBe("x");
    expect(await render("ab {{char}} cd.\n".repeat(2 ** 18))).toHaveLength(12 * 2 ** 18 - 1);
  });

  it.each([
    ["size", "x".repeat(4 * 2 ** 20 + 1)],
    ["nesting", nested(101)],
    ["nesting", onOff(`${"(".repeat(50_000)}1${")".repeat(50_000)}`)],
    ["nesting", `${"{{setvar::a::".repeat(50_000)}${"}}".repeat(50_000)}`],
    ["rendered size", `{{setvar::a::${"x".repeat(2 ** 20)}}}${"{{a}}".repeat(17)}`],
    ["expansion", `{{setvar::a::xx}}${"{{setvar::a::{{a}}{{a}}}}".repeat(60)}`],
    ["expansion", "{{description}}"],
  ])("refuses a template past the %s limit", async (limit, template) => {
    const card = { name: "Mira", description: "{{description}}".repeat(500) };
    await expect(render(template, { characters: [card] })).rejects.toMatchObject({
      code: "template_limit",
      message: expect.stringContaining(`the ${limit} limit`),
    });
  });

  it.each(["{{", "<<a:", "{{#if a}}", '{{#if \\"', "{{#if '", "{{//", "{{a ", "[\n", "{{else}}", "{{#if {{"])(
    "leaves 100,000 of %j as text",
    async (piece) => {
      const template = piece.repeat(100_000).trim();
      expect((await render(template)) === template).toBe(true);
    },
  );
});
