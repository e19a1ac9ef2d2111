import fc from "fast-check";
import { expect, it } from "vitest";
import { compile, lint } from "yeanay";
import { playedChat, type Script } from "../../support/turns";

const seed = 4;
const characters = ["Mira", "Oren"];

const PIECES = [
  ..."{{ }} << >> { } ( ) ! && || == > : :: \" ' “ \\ [ ] // #if else /if is char a 1".split(" "),
  ...[
    "{{#if ",
    "{{else if ",
    "{{else}}",
    "{{/if}}",
    "<<#if ",
    "<</if>>",
    "{{setvar::a::",
    "{{char}}",
    "decision:",
  ],
  ...[
    'decision_choice:"C"',
    'decision:"A."',
    " sticky:",
    ' until:"B."',
    " ",
    "\n",
    "\n[\n",
    "\n]\n",
    "\ud800",
    "😀",
  ],
];
const soup = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 60, size: "max" })
  .map((pieces) => pieces.join(""));

it("compiles, lints and renders any input, and places each diagnostic inside it", async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(soup, soup, fc.string({ unit: "binary" })), async (source) => {
      const template = compile(source);
      for (const { line, column } of lint(template))
        expect(column).toBeLessThanOrEqual((source.split("\n")[line - 1] as string).length + 1);
      expect(await playedChat({ "A.": 1 }).next({ characters }).render(template)).toBeTypeOf("string");
    }),
    { seed, numRuns: 1_500 },
  );
});

it("reads any condition", async () => {
  await fc.assert(
    fc.asyncProperty(soup, async (condition) => {
      expect(await playedChat().next().render(`{{#if ${condition} }}a{{/if}}`)).toBeTypeOf("string");
    }),
    { seed, numRuns: 500 },
  );
});

it("leaves text without tags unchanged but for the trim", async () => {
  const pieces = fc.constantFrom(
    "{{",
    "}}",
    "<<",
    ">>",
    "{",
    "\n[\n",
    "\n]\n",
    "\r\n",
    " ",
    '"',
    "x",
    ":",
    "::",
    "\\",
    "$&",
  );
  const text = fc.array(pieces, { maxLength: 40, size: "max" }).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(fc.oneof(text, fc.string({ unit: "grapheme" })), async (source) => {
      expect(await playedChat().next({ characters }).render(source)).toBe(source.trim());
    }),
    { seed, numRuns: 500 },
  );
});

const statements = ["A.", "B.", "C.", "D.", "E."];
const { template } = fc.letrec<{ template: string; block: string; condition: string }>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 2 },
    fc
      .tuple(
        fc.constantFrom(...statements),
        fc.constantFrom("", "", "", " sticky:1", " cooldown:1", " every:2", ' until:"A."', " priority:high"),
      )
      .map(([statement, modifier]) => `decision:"${statement}"${modifier}`),
    fc.constantFrom(
      'decision_choice:"M" == "x"',
      'decision_choice:"M" != "y"',
      "var:n > 1",
      'char == "Mira"',
      "0",
    ),
    fc
      .tuple(tie("condition"), fc.constantFrom("&&", "||", "&& !"), tie("condition"))
      .map((parts) => `(${parts.join(" ")})`),
  ),
  block: fc
    .tuple(tie("condition"), tie("template"), tie("condition"), tie("template"), tie("template"))
    .map(
      ([a, first, b, second, third]) =>
        `{{#if ${a}}}1${first}{{else if ${b}}}2${second}{{else}}3${third}{{/if}}`,
    ),
  template: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("", "{{incvar::n}}", "{{n}}"),
    tie("block"),
    tie("block"),
  ),
}));
const script = fc.dictionary(fc.constantFrom(...statements), fc.constantFrom(0, 1));

it("renders and remembers the same whether it asks lazily or up front, and lazily asks no more", async () => {
  const turns = fc.array(fc.tuple(script, fc.constantFrom("x", "y", "none of these")), {
    minLength: 3,
    maxLength: 3,
  });
  await fc.assert(
    fc.asyncProperty(
      template,
      template,
      turns,
      fc.integer({ min: 2, max: 7 }),
      async (a, b, scripts, maxStatements) => {
        const chats = [255, 1].map((batchSize) => playedChat({}, { batchSize }, { maxStatements }));
        for (const [answers, M] of scripts) {
          const [upFront, lazy] = await Promise.all(
            chats.map(async (chat) => {
              chat.model.answers = { ...answers, M } as Script;
              const turn = chat.next();
              const texts = await Promise.all([turn.render(a), turn.render(b)]);
              return {
                outcome: [texts, turn.snapshot()],
                asked: chat.model.asked(),
                requests: chat.model.requests.length,
              };
            }),
          );
          expect(lazy?.outcome).toEqual(upFront?.outcome);
          expect(upFront?.asked).toEqual(expect.arrayContaining(lazy?.asked ?? []));
          expect(new Set(lazy?.asked).size).toBe(lazy?.asked.length);
          expect(upFront?.requests).toBeLessThanOrEqual(1);
        }
      },
    ),
    { seed, numRuns: 150 },
  );
});
