import {
  type Answer,
  type AnsweredYesNo,
  isAnsweredYesNo,
  type MultiChoiceAnswer,
  type Unanswered,
} from "./answer";
import { type Names, withNames, withWrittenOutcomes } from "./names";
import { byName, type MultiChoiceQuestion, type Question } from "./question";
import { optionStatement } from "./wording";

/** What a provider is asked for a question as it was written, and how those answers make its own. */
export interface Parts {
  readonly questions: Question[];
  join(answers: readonly Answer[], provider: string): Answer | MultiChoiceAnswer;
}

export function partsOf(written: Question | MultiChoiceQuestion, names: Names): Parts {
  if (written.kind === "multiChoice") {
    const { text: subject, threshold } = written;
    const questions = written.options.map((option) =>
      withNames(
        {
          kind: "yesNo",
          text: optionStatement(subject, option),
          threshold,
          partOf: { subject, option: option.name },
        },
        names,
      ),
    );
    return { questions, join: (answers) => joinOptions(written, answers) };
  }
  const only =
    written.kind === "choice" && written.options.length === 1 ? written.options[0]?.name : undefined;
  if (only !== undefined) {
    const [probabilities, common] = [
      byName([only], [1]),
      { status: "answered", basis: "raw", timeMs: 0 } as const,
    ];
    return {
      questions: [],
      join: (_, provider) => ({
        ...common,
        provider,
        choice: only,
        probabilities,
        rawProbabilities: probabilities,
      }),
    };
  }
  const asked = withNames(written, names);
  return { questions: [asked], join: ([answer]) => withWrittenOutcomes(answer as Answer, written, asked) };
}

export function joinOptions(
  { options, max, fallback = [] }: MultiChoiceQuestion,
  answers: readonly Answer[],
): MultiChoiceAnswer {
  const names = options.map(({ name }) => name);
  const passed = names.flatMap((name, at) => {
    const answer = answers[at] as Answer;
    if (!isAnsweredYesNo(answer)) return fallback.includes(name) ? { name, probability: 0 } : [];
    return answer.yes ? { name, probability: answer.probability } : [];
  });
  const choices = passed
    .sort((a, b) => b.probability - a.probability)
    .slice(0, max)
    .map(({ name }) => name);
  const failed = answers.find(({ status }) => status === "unanswered");
  if (failed) return { ...(failed as Unanswered), choices };
  const all = answers as readonly AnsweredYesNo[];
  const { status, basis, provider, model, threshold } = all[0] as AnsweredYesNo;
  return {
    status,
    basis,
    provider,
    ...(model !== undefined && { model }),
    ...(all.some(({ truncated }) => truncated) && { truncated: true }),
    timeMs: Math.max(...all.map(({ timeMs }) => timeMs)),
    choices,
    threshold,
    probabilities: byName(
      names,
      all.map(({ probability }) => probability),
    ),
    rawProbabilities: byName(
      names,
      all.map(({ rawProbability }) => rawProbability),
    ),
  };
}
