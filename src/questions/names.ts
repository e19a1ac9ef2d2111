import type { Answer } from "./answer";
import { outcomesOf, type Question } from "./question";

export interface Names {
  /** Who replies. It names unnamed assistant messages and fills `{{char}}`, which is else "Assistant". */
  char?: string;
  /** The user's name. It names unnamed user messages and fills `{{user}}`, which is else "User". */
  user?: string;
}

const NAME_MACRO = /\{\{\s*(char|user)(?:name)?\s*\}\}|<<\s*(char|user)(?:name)?\s*>>/gi;

export function fillNames(text: string, names: Names): string {
  return text.replace(NAME_MACRO, (_, braced?: string, angled?: string) =>
    (braced ?? angled)?.toLowerCase() === "char" ? (names.char ?? "Assistant") : (names.user ?? "User"),
  );
}

/** The question as a model sees it, with `{{char}}` and `{{user}}` filled in. */
export function withNames(question: Question, names: Names): Question {
  const fill = (text: string): string => fillNames(text, names);
  const text = fill(question.text);
  if (question.kind === "yesNo") {
    const { criteria, partOf } = question;
    const filled = criteria && Object.entries(criteria).map(([side, one]) => [side, one && fill(one)]);
    return {
      ...question,
      text,
      ...(filled && { criteria: Object.fromEntries(filled) }),
      ...(partOf && { partOf: { subject: fill(partOf.subject), option: fill(partOf.option) } }),
    };
  }
  if (question.kind === "score") {
    const { levels, descriptions } = question;
    return {
      ...question,
      text,
      levels: levels.map(fill),
      ...(descriptions && { descriptions: descriptions.map(fill) }),
    };
  }
  const options = question.options.map(({ name, description }) => ({
    name: fill(name),
    ...(description && { description: fill(description) }),
  }));
  return { ...question, text, options };
}

/** Gives an answer's outcomes back the spelling of the question as written, which their type promises. */
export function withWrittenOutcomes(answer: Answer, written: Question, asked: Question): Answer {
  if (written.kind === "yesNo" || asked.kind === "yesNo" || answer.status === "unanswered") return answer;
  const askedNames = outcomesOf(asked);
  const rename = (name: string): string => outcomesOf(written)[askedNames.indexOf(name)] ?? name;
  const rekey = (values: Readonly<Record<string, number>>): Record<string, number> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [rename(name), value]));
  if ("level" in answer)
    return { ...answer, level: rename(answer.level), probabilities: rekey(answer.probabilities) };
  if (!("choice" in answer)) return answer;
  return {
    ...answer,
    choice: rename(answer.choice),
    probabilities: rekey(answer.probabilities),
    rawProbabilities: rekey(answer.rawProbabilities),
  };
}
