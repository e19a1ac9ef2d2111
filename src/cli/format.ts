import type { Answer, MultiChoiceAnswer } from "../questions/answer";
import type { Diagnostic } from "../template/diagnostic";

/** Aligns every column but the last, which is the one for free text. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function size(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(2)} GB` : `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

/** Two cells: the verdict, and the numbers behind it. */
export function answerCells(answer: Answer | MultiChoiceAnswer): [string, string] {
  if (answer.status === "unanswered") return ["no answer", answer.reason];
  if ("yes" in answer) {
    const { yes, probability, threshold } = answer;
    // More digits where two would show a no as equal to its threshold.
    const digits = !yes && probability.toFixed(2) === threshold.toFixed(2) ? 4 : 2;
    return [
      yes ? "yes" : "no",
      `${probability.toFixed(digits)} ${yes ? ">=" : "<"} ${threshold.toFixed(digits)}`,
    ];
  }
  if ("choices" in answer) return [answer.choices.join(", ") || "none", `>= ${answer.threshold.toFixed(2)}`];
  if ("level" in answer) return [answer.level, `score ${answer.score.toFixed(2)}`];
  return [answer.choice, (answer.probabilities[answer.choice] ?? 0).toFixed(2)];
}

/** Each option or level with its probability. */
export function spread({
  probabilities = {},
}: {
  status: string;
  probabilities?: Readonly<Record<string, number>>;
}): string {
  return Object.entries(probabilities)
    .map(([name, probability]) => `${name} ${probability.toFixed(2)}`)
    .join(", ");
}

/** What to do about missing answers, each remedy once. */
export function remedies(answers: readonly { message?: string }[]): string {
  return [...new Set(answers.flatMap(({ message }) => message ?? []))].join("\n");
}

/** In the form that editors turn into links. */
export function describeDiagnostic(
  file: string,
  { line, column, severity, code, message, excerpt }: Diagnostic,
): string {
  return `${file}:${line}:${column}: ${severity}: ${message} [${code}]\n${excerpt.replace(/^/gm, "  ")}`;
}
