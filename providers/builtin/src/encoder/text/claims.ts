import type { Question } from "yeanay";
import { optionStatements } from "yeanay/internal";
import { claimsOfStatement } from "../../claim";

/** What the model is to judge: a statement, or one for each option. "None of these" has none. */
export function claimsOf(question: Question): string[] {
  if (question.kind === "yesNo") return claimsOfStatement(question);
  const statements = optionStatements(question);
  // A level's name alone, such as "3" or "fair", does not say where on the scale it stands.
  return question.kind === "score"
    ? statements.map((statement, at) => `${statement} (${at + 1}/${statements.length})`)
    : statements;
}
