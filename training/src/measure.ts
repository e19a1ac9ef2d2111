import { join } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { builtin } from "@yeanay/builtin";
import { DecisionClient } from "yeanay";
import type { CaseResult, Estimate } from "yeanay/evaluation";
import { toNumber } from "../../src/cli/flags";
import { reportOn } from "../../src/evaluation/report";
import { askAll } from "./ask";
import { readAllData } from "./data";
import { TRAINING_FOLDER, typedPath } from "./places";

const program = new Command("npm run train:measure --")
  .description("Asks a model labelled data through the SDK, and prints its accuracy on each file.")
  .argument("[data...]", "files or folders", [join(TRAINING_FOLDER, "data", "test")])
  .option("--model <name>", "as builtin() takes it", "yeanay-multi")
  .option("--adapter <file>", "an adapter of your own", typedPath)
  .option("--threads <count>", "CPU threads", toNumber)
  .parse();

function span({ value, low, high }: Estimate, digits: number, unit = 1): string {
  const shown = (part: number): string => (unit * part).toFixed(digits);
  return `${shown(value)} (${shown(low)}-${shown(high)})`;
}

function row(results: readonly CaseResult[]): Record<string, string | number> {
  const { calibrationError } = reportOn(results.filter((result) => !result.case.options));
  return {
    cases: results.length,
    "right, %": span(reportOn(results).accuracy, 1, 100),
    "yes/no calibration error": calibrationError ? span(calibrationError, 3) : "",
  };
}

async function main(): Promise<void> {
  const data = await readAllData(program.processedArgs[0].map(typedPath));
  const client = new DecisionClient({
    provider: builtin({ ...program.opts(), download: true, timeLimitMs: 30_000 }),
  });
  const results = await askAll(client, data).finally(() => client.dispose());
  const subjects = [...new Set(data.map(({ subject }) => subject))];
  const rows = subjects.map((subject) => [
    subject,
    row(results.filter((result) => result.case.task === subject)),
  ]);
  console.table(Object.fromEntries([...rows, ["all", row(results)]]));
}

await main().catch((error: Error) => program.error(error.message));
