import type { StatementReport } from "../../turn/report";
import type { Trial } from "../../turn/trial";
import { chatCommand, chatOf } from "../chat-flags";
import { type Parent, toNumber, toPairs, usageError } from "../flags";
import { answerCells, describeDiagnostic, paragraphs, remedies, spread, table } from "../format";
import { delimitersOption, readTemplate } from "../read-template";
import { EXIT, type Terminal } from "../terminal";
import { withClient } from "../with-client";

export function explainCommand(parent: Parent, terminal: Terminal): void {
  chatCommand(parent, "explain")
    .description("render a template for a chat, and show each statement's score and each branch's fate")
    .argument("<template>", "a text file; - for standard input")
    .option("--var <name=value>", "a variable; repeatable", toPairs)
    .option("--max-statements <1-255>", "the statement budget (default: 32)", toNumber)
    .addOption(delimitersOption)
    .addHelpText("after", "\nWith --provider none, it shows what the template gives when decisions are off.")
    .action(async (path, flags) => {
      if (path === "-" && flags.chat === "-")
        throw usageError("Only one of the template and the chat can be standard input.");
      const template = await readTemplate(path, flags);
      const chat = await chatOf(flags);
      if (!chat) throw usageError("Give a chat to render the template for: --chat or --text.");
      const { var: variables, maxStatements, delimiters } = flags;
      const trial = await withClient(flags, terminal, (client) =>
        client
          .turn({ ...chat, variables, maxStatements, delimiters, signal: terminal.signal })
          .trial(template),
      );
      const { diagnostics } = template;
      const lacking = trial.statements.some(({ reason }) => reason && reason !== "no_provider");
      terminal.finish({
        json: { ...trial, diagnostics },
        text: paragraphs(...diagnostics.map((each) => describeDiagnostic(path, each)), describe(trial)),
        exitCode: lacking ? EXIT.noAnswer : EXIT.ok,
      });
    });
}

function describe({ statements, branches, text }: Trial): string {
  const branchRows = branches.map(({ line, outcome, tag }) => [
    String(line),
    outcome,
    tag.replace(/\s+/g, " "),
  ]);
  return paragraphs(
    statements.length > 0 &&
      table([["Line", "Answer", "Probability", "Statement"], ...statements.map(toRow)]),
    remedies(statements.filter(({ reason }) => reason !== "no_provider")),
    branches.length > 0 && table([["Line", "Branch", "Tag"], ...branchRows]),
    `Text\n----\n${text}`,
  );
}

function toRow({ place, answer, status, statement }: StatementReport): string[] {
  const odds = answer && spread(answer);
  return [
    String(place?.line ?? ""),
    ...(answer ? answerCells(answer) : [status === "ready" ? "not asked" : status, ""]),
    odds ? `${statement} (${odds})` : statement,
  ];
}
