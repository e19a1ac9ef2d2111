import type { Diagnostic } from "../../template/diagnostic";
import { lint } from "../../template/lint";
import type { Parent } from "../flags";
import { count, describeDiagnostic, paragraphs } from "../format";
import { delimitersOption, readTemplate } from "../read-template";
import { EXIT, type Terminal } from "../terminal";

export function lintCommand(parent: Parent, terminal: Terminal): void {
  parent
    .command("lint")
    .description("check templates for faults and badly worded statements; needs no model")
    .argument("<template...>", "text files; - for standard input")
    .option("--strict", "fail on warnings too")
    .addOption(delimitersOption)
    .action(async (paths, flags) => {
      const diagnostics: (Diagnostic & { file: string })[] = [];
      for (const file of paths)
        diagnostics.push(...lint(await readTemplate(file, flags)).map((each) => ({ file, ...each })));
      const errors = diagnostics.filter(({ severity }) => severity === "error").length;
      const warnings = diagnostics.length - errors;
      terminal.finish({
        json: { errors, warnings, diagnostics },
        text: paragraphs(
          ...diagnostics.map((each) => describeDiagnostic(each.file, each)),
          `${count(errors, "error")} and ${count(warnings, "warning")} in ${count(paths.length, "file")}.`,
        ),
        exitCode: errors > 0 || (flags.strict && warnings > 0) ? EXIT.negative : EXIT.ok,
      });
    });
}
