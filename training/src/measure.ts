import { join } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { builtin } from "@yeanay/builtin";
import { type Answer, DecisionClient, type Unanswered } from "yeanay";
import type { CaseResult, Estimate } from "yeanay/evaluation";
import { toNumber } from "../../src/cli/flags";
import { reportOn } from "../../src/evaluation/report";
import { proportion } from "../../src/evaluation/statistics";
import { accessTurn } from "../../src/turn/turn-access";
import { readAllData } from "./data";
import type { Example } from "./examples";
import { TRAINING_FOLDER, typedPath } from "./places";

type Answered = Exclude<Answer, Unanswered>;

interface Result extends Example {
  readonly theme: string;
  readonly answer: Answered;
}

const program = new Command("npm run train:measure --")
  .description("Asks a model labelled data through the SDK, and prints its accuracy on each file.")
  .argument("[data...]", "files or folders", [join(TRAINING_FOLDER, "data", "test")])
  .option("--model <name>", "as builtin() takes it")
  .option("--adapter <file>", "an adapter of your own", typedPath)
  .option("--threads <count>", "CPU threads", toNumber)
  .parse();

async function ask(client: DecisionClient, { state, question }: Example): Promise<Answered> {
  // Only a feature can send facts beside the messages, so this asks as one.
  const turn = accessTurn(client.turn({ messages: [] }));
  const [answer] = (await turn.ask([question], { source: "measure", state, deadlineMs: 300_000 })) as [
    Answer,
  ];
  if (answer.status === "unanswered") throw new Error(answer.message);
  return answer;
}

function isRight({ answer, expected }: Result): boolean {
  if ("probability" in answer) return answer.yes === expected;
  return ("choice" in answer ? answer.choice : answer.level) === expected;
}

function span({ value, low, high }: Estimate, digits: number, unit = 1): string {
  const shown = (part: number): string => (unit * part).toFixed(digits);
  return `${shown(value)} (${shown(low)}-${shown(high)})`;
}

function row(results: readonly Result[]): Record<string, string | number> {
  const yesNo = results.filter(({ question }) => question.kind === "yesNo");
  const { calibrationError } = reportOn(
    yesNo.map(({ expected, answer }) => ({ case: { expected }, answer }) as CaseResult),
  );
  return {
    cases: results.length,
    "right, %": span(proportion(results.filter(isRight).length, results.length), 1, 100),
    "yes/no calibration error": calibrationError ? span(calibrationError, 3) : "",
  };
}

async function main(): Promise<void> {
  const data = await readAllData(program.processedArgs[0].map(typedPath));
  const client = new DecisionClient({
    provider: builtin({ ...program.opts(), download: true, timeLimitMs: 30_000 }),
  });
  const results: Result[] = [];
  try {
    await client.ready();
    for (const { theme, examples } of data) {
      // Shortest first, so that each window extends the one before and is read once.
      const size = ({ state }: Example): number => (state.kind === "chat" ? state.messages.length : 0);
      for (const example of examples.toSorted((a, b) => size(a) - size(b)))
        results.push({ ...example, theme, answer: await ask(client, example) });
    }
  } finally {
    await client.dispose();
  }
  const themes = [...new Set(results.map(({ theme }) => theme))];
  const rows = themes.map((theme) => [theme, row(results.filter((result) => result.theme === theme))]);
  console.table(Object.fromEntries([...rows, ["(all)", row(results)]]));
}

await main().catch((error: Error) => program.error(error.message));
