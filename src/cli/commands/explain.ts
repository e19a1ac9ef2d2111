import type { LoreOutcome, PromptMessage } from "../../features";
import type { StatementReport } from "../../turn/report";
import type { BranchReport } from "../../turn/trial";
import { chatCommand, chatOf } from "../chat-flags";
import { type Explanation, explain } from "../explain-sources";
import { type Parent, toNumber, toPairs, usageError } from "../flags";
import { answerCells, describeDiagnostic, paragraphs, remedies, spread, table } from "../format";
import { delimitersOption, dialectOption, problemsOf, readSource } from "../read-source";
import { EXIT, type Terminal } from "../terminal";
import { withClient } from "../with-client";

export function explainCommand(parent: Parent, terminal: Terminal): void {
  chatCommand(parent, "explain")
    .description(
      "render a template or preset, with any cards and lorebooks, and show what was decided and why",
    )
    .argument("<file...>", "a text file or a preset, cards and lorebooks; - for standard input")
    .option("--var <name=value>", "a variable; repeatable", toPairs)
    .option(
      "--pick <name=number>",
      "an option of a preset's choice, from 1, or several as 1,3; repeatable",
      toPairs,
    )
    .option("--max-statements <1-255>", "the statement budget (default: 32)", toNumber)
    .addOption(delimitersOption)
    .addOption(dialectOption)
    .addHelpText("after", "\nWith --provider none, it shows what the files give when decisions are off.")
    .action(async (paths, flags) => {
      if ([...paths, flags.chat].filter((path) => path === "-").length > 1)
        throw usageError("Only one of the template and the chat can be standard input.");
      const sources = await Promise.all(paths.map((path) => readSource(path, flags)));
      const chat = await chatOf(flags);
      if (!chat) throw usageError("Give a chat to render the template for: --chat or --text.");
      const { var: variables, maxStatements, delimiters, pick = {} } = flags;
      const options = { ...chat, variables, maxStatements, delimiters, signal: terminal.signal };
      const result = await withClient(flags, terminal, (client) => explain(client, options, sources, pick));
      const diagnostics = sources.map((source) =>
        source.kind === "template" ? source.template.diagnostics : [],
      );
      const problems = [...sources.flatMap(problemsOf), ...result.problems];
      const lacking = result.statements.some(({ reason }) => reason && reason !== "no_provider");
      terminal.finish({
        json: { ...result, problems, diagnostics: diagnostics.flat() },
        text: paragraphs(
          ...diagnostics.flatMap((found, at) =>
            found.map((each) => describeDiagnostic(paths[at] as string, each)),
          ),
          problems.map(({ message }) => `warning: ${message}`).join("\n"),
          describe(result),
        ),
        exitCode: lacking ? EXIT.noAnswer : EXIT.ok,
      });
    });
}

function describe({ statements, branches, lore, messages, text }: Explanation): string {
  const section = (head: string[], rows: string[][]): string | false =>
    rows.length > 0 && table([head, ...rows]);
  const matched = lore.filter(({ why, problem }) => why !== "no_match" || problem);
  return paragraphs(
    section(["Line", "Answer", "Probability", "Statement"], statements.map(toRow)),
    remedies(statements.filter(({ reason }) => reason !== "no_provider")),
    section(["Line", "Branch", "Tag"], branches.map(toBranchRow)),
    section(["Entry", "Active", "Why", "Key"], matched.map(toLoreRow)),
    matched.length < lore.length && `${lore.length - matched.length} of ${lore.length} entries match no key.`,
    messages ? messages.map(toBlock).join("\n\n") : `Text\n----\n${text}`,
  );
}

function toBranchRow({ line, outcome, tag }: BranchReport): string[] {
  return [String(line), outcome, tag.replace(/\s+/g, " ")];
}

function toLoreRow({ entry, active, why, key, problem }: LoreOutcome): string[] {
  return [String(entry.id ?? ""), active ? "yes" : "no", why, problem ?? key ?? ""];
}

function toBlock({ role, content }: PromptMessage): string {
  return `${role}\n${"-".repeat(role.length)}\n${content}`;
}

function toRow({ place, answer, status, statement }: StatementReport): string[] {
  const odds = answer && spread(answer);
  return [
    String(place?.line ?? ""),
    ...(answer ? answerCells(answer) : [status === "ready" ? "not asked" : status, ""]),
    odds ? `${statement} (${odds})` : statement,
  ];
}
