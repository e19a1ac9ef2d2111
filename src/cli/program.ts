import { Command, CommanderError } from "@commander-js/extra-typings";
import { version } from "../../package.json";
import { YeanayError } from "../validation/errors";
import { askCommand } from "./commands/ask";
import { calibrateCommand, evalCommand } from "./commands/evaluate";
import { explainCommand } from "./commands/explain";
import { lintCommand } from "./commands/lint";
import { modelsCommand } from "./commands/models";
import { serveCommand } from "./commands/serve";
import { testCommand } from "./commands/test";
import { EXIT, type Streams, Terminal, Unavailable } from "./terminal";

const COMMANDS = [
  askCommand,
  testCommand,
  explainCommand,
  lintCommand,
  evalCommand,
  calibrateCommand,
  serveCommand,
  modelsCommand,
];

const EXIT_CODES = `
Exit codes:
  0  done; for ask, yes
  1  a no, a fault in a template, an accuracy below the minimum, or a declined install
  2  a wrong option or file
  3  the provider gave no answer, or a model could not be installed`;

/** Runs the `yeanay` command, and gives its exit code. */
export async function run(args: readonly string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  const program = new Command("yeanay")
    .description("Ask a small model yes/no, choice and score questions about a conversation.")
    .version(version)
    .option("--json", "print the result as JSON")
    .on("option:json", () => {
      terminal.json = true;
    })
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
    })
    .addHelpText("after", EXIT_CODES)
    .exitOverride();
  for (const add of COMMANDS) add(program, terminal);
  try {
    await program.parseAsync(args, { from: "user" });
    return terminal.exitCode;
  } catch (error) {
    return terminal.signal.aborted ? EXIT.interrupted : fail(error, terminal);
  }
}

function fail(error: unknown, terminal: Terminal): number {
  const { message, stack, code } = error as NodeJS.ErrnoException;
  const isUnavailable = error instanceof Unavailable;
  const exitCode = isUnavailable ? EXIT.noAnswer : EXIT.mistake;
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.ok;
  } else terminal.note(`error: ${isUnavailable || error instanceof YeanayError ? message : stack}`);
  if (terminal.json)
    terminal.finish({ json: { error: { code: codeOf(error, code), message } }, text: "", exitCode });
  return exitCode;
}

function codeOf(error: unknown, code: string | undefined): string | undefined {
  if (error instanceof Unavailable) return error.reason;
  return error instanceof CommanderError ? "invalid_option" : code;
}
