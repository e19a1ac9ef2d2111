import { Option } from "@commander-js/extra-typings";
import type { Answer, MultiChoiceAnswer } from "../../questions/answer";
import { choice, multiChoice, score, yesNo } from "../../questions/builders";
import type { QuestionInput } from "../../questions/question";
import { chatCommand, chatOf } from "../chat-flags";
import { type Parent, toList, usageError } from "../flags";
import { answerCells, paragraphs, remedies, spread, table } from "../format";
import { readWith } from "../read-text";
import { EXIT, type Outcome, type Terminal } from "../terminal";
import { withClient } from "../with-client";

export function askCommand(parent: Parent, terminal: Terminal): void {
  chatCommand(parent, "ask")
    .description("ask whether statements are true of a chat, or pick an option or a level")
    .argument("<statement...>", "each in quotes; with --option or --level, the subject")
    .addOption(
      new Option("--state <file>", "any text to ask about, in place of a chat").conflicts(["chat", "text"]),
    )
    .option("-o, --option <name>", "an option of a choice; repeatable", toList)
    .option("--multiple", "with --option: give every option that fits, not the best")
    .addOption(
      new Option("-l, --level <name>", "a level of a score, lowest first; give 2 to 10")
        .argParser(toList)
        .conflicts("option"),
    )
    .addHelpText(
      "after",
      '\nExample:\n  yeanay ask "A fight starts in the latest message." --chat chat.jsonl',
    )
    .action(async (statements, flags) => {
      // Several bare words are one statement that lost its quotes.
      if (statements.length > 1 && statements.every((text) => /^[!-~]+$/.test(text)))
        throw usageError("Put each statement in quotes.");
      const questions = statements.map((text) => toQuestion(text, flags));
      const { char, user, state } = flags;
      const subject = state ? { char, user, state: await readWith(state, String) } : await chatOf(flags);
      if (!subject) throw usageError("Give something to ask about: --chat, --text or --state.");
      const answers = await withClient(flags, terminal, (client) =>
        client.decide(Object.fromEntries(questions.entries()), { ...subject, signal: terminal.signal }),
      );
      terminal.finish(outcome(statements, Object.values(answers)));
    });
}

function toQuestion(
  text: string,
  { option, level, multiple }: { option?: string[]; level?: string[]; multiple?: true },
): QuestionInput {
  if (multiple) return multiChoice(text, option ?? []);
  if (option) return choice(text, option);
  return level ? score(text, level) : yesNo(text);
}

function outcome(statements: readonly string[], answers: readonly (Answer | MultiChoiceAnswer)[]): Outcome {
  const results = answers.map((answer, index) => ({ statement: statements[index] ?? "", ...answer }));
  const rows = results.map((result) => {
    const odds = spread(result);
    return [...answerCells(result), odds ? `${result.statement} (${odds})` : result.statement];
  });
  const anyNo = answers.some((answer) => "yes" in answer && !answer.yes);
  const answered = anyNo ? EXIT.negative : EXIT.ok;
  return {
    json: { answers: results },
    text: paragraphs(table(rows), remedies(answers)),
    exitCode: answers.some(({ status }) => status === "unanswered") ? EXIT.noAnswer : answered,
  };
}
