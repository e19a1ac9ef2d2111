import { lintContent } from "../../features";
import type { Diagnostic } from "../../template/diagnostic";
import { lint } from "../../template/lint";
import { type Parent, toList } from "../flags";
import { count, describeDiagnostic, paragraphs } from "../format";
import { delimitersOption, dialectOption, problemsOf, readSource } from "../read-source";
import { EXIT, type Terminal } from "../terminal";

export function lintCommand(parent: Parent, terminal: Terminal): void {
  parent
    .command("lint")
    .description("check templates, cards, presets and lorebooks for faults and bad wording; needs no model")
    .argument("<file...>", "text files or exports; - for standard input")
    .option("--strict", "fail on warnings too")
    .option("--name <name>", "a variable or macro that your program supplies; repeatable", toList)
    .addOption(delimitersOption)
    .addOption(dialectOption)
    .action(async (paths, flags) => {
      const diagnostics: (Diagnostic & { file: string; field?: string })[] = [];
      const problems: { file: string; field: string; message: string }[] = [];
      const options = { names: flags.name, delimiters: flags.delimiters };
      for (const file of paths) {
        const source = await readSource(file, flags);
        const found =
          source.kind === "template" ? lint(source.template, options) : lintContent(source, options);
        for (const each of found) diagnostics.push({ file, ...each });
        for (const each of problemsOf(source)) problems.push({ file, ...each });
      }
      const errors = diagnostics.filter(({ severity }) => severity === "error").length;
      const warnings = diagnostics.length - errors + problems.length;
      terminal.finish({
        json: { errors, warnings, diagnostics, problems },
        text: paragraphs(
          problems.map(({ file, message }) => `${file}: warning: ${message}`).join("\n"),
          diagnostics
            .map((each) => describeDiagnostic(each.field ? `${each.file} (${each.field})` : each.file, each))
            .join("\n\n"),
          `${count(errors, "error")} and ${count(warnings, "warning")} in ${count(paths.length, "file")}.`,
        ),
        exitCode: errors > 0 || (flags.strict && warnings > 0) ? EXIT.negative : EXIT.ok,
      });
    });
}
