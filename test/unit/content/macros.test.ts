import { expect, it } from "vitest";
import { lint, type TurnOptions } from "yeanay";
import { chat, model, turnOf } from "../features/support";

const OPTIONS: Partial<TurnOptions> = {
  now: Date.parse("2026-03-09T06:05:00Z"),
  timeZone: "Europe/Paris",
  random: () => 0.999,
  characters: [{ name: "Mira", systemPrompt: "Be {{char}}.", example: "Ex." }, "Bram"],
  messages: chat("Sam: One.", "Mira: Two."),
};

it.each([
  ["{{random}} {{random:9:3}} {{random::a:: {{user}} @0.5}} {{random::a::b@0}}", "100 9 Sam a"],
  ["{{roll:2d6}} {{roll:d20}} {{roll:1d8+3}} {{roll:1d8-3}}", "12 20 11 5"],
  ["{{#if {{roll:1d20}} >= 1}}yes{{/if}}", "yes"],
  [
    "{{date}} {{time}} {{weekday}} {{timezone}} {{isotime}}",
    "2026-03-09 07:05 Monday Europe/Paris 2026-03-09T07:05:00+01:00",
  ],
  ["{{uppercase}}hi {{user}}{{/uppercase}}{{\\n}}x", "HI SAM\nx"],
  ['a\n{{trim}}\n{{banned "x"}}{{original}}b', "a\n\nb"],
  ["{{addnumvar::n::2}}{{addnumvar::n::x}}{{getvar::n}}", "2"],
  ["{{charSysInfo}} {{group}} {{charNamePhonetic}}", "Be Mira. Bram Mira"],
  [
    "[{{include::a}}{{outlet::a}}{{agent::a}}{{reasoning}}{{date.world_state}}]{{#if {{agent::a}}}}x{{/if}}",
    "[]",
  ],
  ["{{random:a,b}} {{roll:6}} {{pick::a}} <USER>", "{{random:a,b}} {{roll:6}} {{pick::a}} <USER>"],
])("in Marinara, %j", async (template, text) => {
  expect(await turnOf(null, OPTIONS).render(template)).toBe(text);
});

it.each([
  ["<USER> <bot> <GROUP>", "Sam Mira Mira, Bram"],
  ["{{random:a, b\\,c}} {{random::a:: b}}", "b,c  b"],
  ["{{roll:2d6+1}} {{roll d6}} {{roll:6}} {{roll::1d6}} [{{roll:x}}]", "13 6 6 6 []"],
  ["a \n{{trim}}\n b {{reverse:a😀}}", "a  b 😀a"],
  [
    "{{time}}|{{date}}|{{isotime}}|{{isodate}}|{{time_UTC+2}}|{{datetimeformat DD.MM.YYYY}}",
    "7:05 AM|March 9, 2026|07:05|2026-03-09|8:05 AM|09.03.2026",
  ],
  [
    "{{lastMessage}} {{lastUserMessage}} {{lastMessageId}} {{charPrompt}} {{mesExamplesRaw}}",
    "Two. One. 1 Be Mira. Ex.",
  ],
])("in SillyTavern, %j", async (template, text) => {
  expect(await turnOf(null, { ...OPTIONS, dialect: "sillytavern" }).render(template)).toBe(text);
});

it("pick is the same at every swipe of a chat, and differs between chats", async () => {
  const pick = (chatId: string, random: number) =>
    turnOf(null, { chatId, dialect: "sillytavern", random: () => random }).render("{{pick:a,b,c,d}}");
  expect(await pick("1", 0)).toBe(await pick("1", 0.9));
  expect(new Set(await Promise.all([..."12345678"].map((id) => pick(id, 0)))).size).toBeGreaterThan(1);
});

it("an include is a template whose decisions go in the same request, and a cycle is empty", async () => {
  const { provider, requests } = model(() => 1);
  const include = () => '{{#if decision:"A."}}{{user}}{{/if}}{{include::self}}';
  expect(
    await turnOf(provider, { macros: { include } }).render('{{include::self}}{{#if decision:"B."}}!{{/if}}'),
  ).toBe("Sam!");
  expect(requests).toHaveLength(1);
});

it("a macro that reaches the prompt is reported, and variables are read back", async () => {
  const turn = turnOf(null);
  await turn.render("{{setvar::mood::calm}}{{tarot}}");
  expect([turn.variables(), turn.problems().map(({ code }) => code)]).toEqual([
    { mood: "calm" },
    ["unknown_macro"],
  ]);
  expect(
    lint('{{roll:6}}{{#if decision:"It rains in the latest message." pictures:1}}{{else}}{{/if}}').map(
      ({ code }) => code,
    ),
  ).toEqual(["unknown_macro", "media_not_sent"]);
});

it.each(["{{.health}}", "{{$gold}}", "{{user's}}", "{{user} waves", "{{roll:2d6} now"])(
  "%s gets a diagnostic",
  (text) => {
    expect(lint(text)).toMatchObject([{ code: "unknown_macro", column: 1 }]);
  },
);
