import { access, constants, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import {
  calibrate,
  type Evaluation,
  evaluate,
  type LabelledCase,
  parseCases,
  rescore,
} from "../../evaluation";
import { describeEvaluation, metricsTable } from "../describe-evaluation";
import { type Parent, toNumber, toShare } from "../flags";
import { count, paragraphs } from "../format";
import { ProgressBar } from "../progress-bar";
import { type ProviderFlags, providerCommand } from "../provider-flags";
import { fileError, readWith } from "../read-text";
import { EXIT, type Terminal, Unavailable } from "../terminal";
import { withClient } from "../with-client";

type CaseFlags = ProviderFlags & { depth?: number; concurrency?: number };

export function evalCommand(parent: Parent, terminal: Terminal): void {
  casesCommand(parent, "eval")
    .description("measure a provider's accuracy and calibration on labelled cases")
    .option("--min-accuracy <0-1>", "fail below this accuracy", toShare)
    .action(async (paths, flags) => {
      const { evaluation } = await askCases(paths, flags, terminal);
      const complete = Object.keys(evaluation.unanswered).length === 0;
      const passed = complete ? EXIT.ok : EXIT.noAnswer;
      terminal.finish({
        json: evaluation,
        text: describeEvaluation(evaluation),
        exitCode: complete && evaluation.accuracy.value < (flags.minAccuracy ?? 0) ? EXIT.negative : passed,
      });
    });
}

export function calibrateCommand(parent: Parent, terminal: Terminal): void {
  casesCommand(parent, "calibrate")
    .description("fit a calibration profile to a provider, on at least 30 labelled cases")
    .requiredOption("--out <file>", "where the profile is written")
    .action(async (paths, flags) => {
      const unwritable = (): never => {
        throw fileError(flags.out, "it cannot be written. Does its folder exist?");
      };
      // Before the cases are asked, which may take minutes and cost money.
      await access(dirname(flags.out), constants.W_OK).catch(unwritable);
      const { evaluation, model } = await askCases(paths, flags, terminal);
      const profile = calibrate(evaluation, { model });
      await writeFile(flags.out, `${JSON.stringify(profile, null, 2)}\n`).catch(unwritable);
      const [before, after] = [summary(evaluation), summary(rescore(evaluation, profile))];
      terminal.finish({
        json: { profile, before, after },
        text: paragraphs(
          metricsTable({ before, after }),
          `Wrote ${flags.out}. These are the cases it was fitted to; check it on others with "yeanay eval --profile".`,
        ),
        exitCode: EXIT.ok,
      });
    });
}

function summary({
  cases,
  accuracy,
  brier,
  calibrationError,
  unanswered,
}: Evaluation): Omit<Evaluation, "tasks" | "reliability" | "worstMisses" | "results"> {
  return { cases, accuracy, brier, calibrationError, unanswered };
}

function casesCommand(parent: Parent, name: string): Command<[string[]], CaseFlags> {
  return providerCommand(parent, name)
    .argument("<cases...>", "files of labelled cases, as JSON Lines, a JSON array or CSV")
    .option("--depth <1-200>", "how many of a case's newest messages are read (default: all)", toNumber)
    .option("--concurrency <1-64>", "how many cases are asked at once (default: 1)", toNumber);
}

async function askCases(
  paths: readonly string[],
  flags: CaseFlags,
  terminal: Terminal,
): Promise<{ evaluation: Evaluation; model: string | undefined }> {
  const cases = (await Promise.all(paths.map(readCases))).flat();
  const { depth, concurrency } = flags;
  const { signal } = terminal;
  return withClient(flags, terminal, async (client, provider) => {
    const bar = new ProgressBar(terminal);
    const onProgress = (done: number): void =>
      bar.show(`asking ${count(cases.length, "case")}`, done, cases.length);
    const evaluation = await evaluate(client, cases, { depth, concurrency, signal, onProgress });
    bar.stop();
    signal.throwIfAborted();
    const failures = evaluation.results.flatMap(({ answer }) => (answer.reason ? [answer] : []));
    if (failures[0] && failures.length === cases.length) throw new Unavailable(failures[0]);
    if (failures[0])
      terminal.note(`${count(failures.length, "case")} went unanswered. ${failures[0].message}`);
    return { evaluation, model: provider?.model };
  });
}

function readCases(path: string): Promise<LabelledCase[]> {
  return readWith(path, (text) => {
    const cases = parseCases(text);
    if (cases.length === 0) throw new Error("it holds no cases");
    return cases;
  });
}
