import { describe, expect, it } from "vitest";
import { compile, lint } from "yeanay";
import { onOff } from "../../support/turns";

const codes = (diagnostics: readonly { code: string }[]) => diagnostics.map(({ code }) => code);

describe("compile", () => {
  it("gives line, column and an excerpt", () => {
    expect(compile('one\r\n\t{{#if decision:"A." sticky:0}}x{{/if}}').diagnostics).toEqual([
      {
        code: "ignored_modifier",
        severity: "warning",
        message: expect.stringContaining("sticky"),
        line: 2,
        column: 22,
        excerpt: ` {{#if decision:"A." sticky:0}}x{{/if}}\n${" ".repeat(21)}^`,
      },
    ]);
  });

  it.each([
    ["{{#if a}}", "unclosed_block"],
    ['{{#if "a}}', "unclosed_tag"],
    ["{{else}}", "stray_tag"],
    ["<</if>>", "stray_tag"],
    ["{{#if a}}{{else}}{{else}}{{/if}}", "dead_branch"],
    [onOff(""), "empty_condition"],
    [onOff("a &&"), "invalid_condition"],
    [onOff("decision:'Mira's dog barks'"), "invalid_condition"],
    [onOff('decison:"A." sticky:2'), "unknown_prefix"],
    [onOff('decision:" "'), "empty_statement"],
    [onOff("decision:A"), "unquoted_statement"],
    ...[
      "pictures:many",
      "clips",
      "media_within:-3",
      "every:-1",
      "cooldown:1.5",
      "sticky: every:2",
      "priority:top",
      "until:B",
      'while:"B.":xor',
    ].map((modifier) => [onOff(`decision:"A." ${modifier}`), "ignored_modifier"]),
    [onOff('decision_choice:"A" until:"B." == "a"'), "ignored_modifier"],
  ])("reports %s as %s", (template, code) => {
    expect(codes(compile(template as string).diagnostics)).toEqual([code]);
  });

  it("has nothing to say of a sound template", () => {
    const condition =
      'decision:"A." STICKY:2 until:"B.":or priority:High every:3 && decision_choice:"C" cooldown:9999 is "c":"d"';
    expect(compile(`<<SYS>> {{roll:2d6}} ${onOff(condition)}`).diagnostics).toEqual([]);
  });

  it("keeps diagnostics few and excerpts short", () => {
    const { diagnostics } = compile("{{else}}".repeat(5_000));
    expect(diagnostics).toHaveLength(200);
    expect(diagnostics.at(-1)?.excerpt.length).toBeLessThan(200);
  });
});

describe("lint", () => {
  it.each([
    ["{{char}} draws her sword in the latest message.", []],
    ["In the latest message, {{char}} and {{user}} shout or fight.", []],
    ["Does {{char}} leave in the latest message?", ["question"]],
    ["Check if {{char}} leaves in the latest message.", ["instruction"]],
    ["{{char}} feels sad in the latest message.", ["mood"]],
    ["In the latest message, she leaves.", ["pronoun"]],
    ["{{char}} leaves and {{user}} cries in the latest message.", ["compound"]],
    ["{{char}} leaves.", ["unanchored"]],
    ["{{user}} gives consent in the latest message.", ["safety"]],
  ])("finds in %j: %j", (statement, expected) => {
    expect(codes(lint(onOff(`decision:"${statement}"`)))).toEqual(expected);
  });

  const sound = 'decision:"A fight starts in the latest message."';

  it("wants a default only where a decision is", () => {
    expect(codes(lint(`{{#if ${sound}}}{{#if a}}x{{/if}}{{/if}}{{#if b}}y{{/if}}`))).toEqual(["no_default"]);
  });

  it("finds safety text behind a decision, however deep, and not outside one", () => {
    expect(codes(lint(`{{#if ${sound}}}{{else}}{{#if a}}Add a content warning.{{/if}}{{/if}}`))).toEqual([
      "safety",
    ]);
    expect(lint(`Respect the safeword. ${onOff(sound)}{{#if a}}No NSFW.{{/if}}`)).toEqual([]);
  });

  it("finds a choice with no option, and includes the parser's diagnostics", () => {
    const choice = 'decision_choice:"The weather in the latest message"';
    expect(codes(lint(compile(`${onOff(choice)}{{/if}}`)))).toEqual(["no_options", "stray_tag"]);
    expect(lint(onOff(choice) + onOff(`"rain" == ${choice}`))).toEqual([]);
  });
});
