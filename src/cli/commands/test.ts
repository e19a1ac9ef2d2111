import type { TestReport } from "../../client/self-test";
import type { Parent } from "../flags";
import { paragraphs, table } from "../format";
import { providerCommand } from "../provider-flags";
import { EXIT, type Terminal } from "../terminal";
import { withClient } from "../with-client";

export function testCommand(parent: Parent, terminal: Terminal): void {
  providerCommand(parent, "test")
    .description("check that a provider answers a fixed sample in time")
    .action(async (flags) => {
      const report = await withClient(flags, terminal, (client) => client.test({ signal: terminal.signal }));
      terminal.finish({
        json: report,
        text: describe(report),
        exitCode: report.ok ? EXIT.ok : EXIT.noAnswer,
      });
    });
}

function describe(report: TestReport): string {
  const {
    ok,
    provider,
    reason,
    message,
    probability,
    timeMs = 0,
    timeLimitMs,
    logprobs,
    answersDirectly,
  } = report;
  return paragraphs(
    `${provider ?? "none"}: ${ok ? "ok" : reason}`,
    probability !== undefined &&
      table([
        ["Probability", `${probability.toFixed(2)} (the right answer is yes)`],
        ["Time", `${Math.round(timeMs)} ms of ${timeLimitMs} ms`],
        ["Gives probabilities", logprobs ? "yes" : "no, only a word"],
        ["Answers directly", answersDirectly ? "yes" : "no, it thinks first"],
      ]),
    message,
  );
}
