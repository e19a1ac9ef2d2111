import { field, type SystemOneBody, type SystemOneQuestion } from "yeanay/internal";

export function toRequest({ model, state, questions }: SystemOneBody): unknown {
  return {
    model,
    input: toInput(state),
    questions: Object.entries(questions).map(([name, one]) => toQuestion(name, one)),
  };
}

/** A chat goes as JSON and not as messages, which have no names. */
function toInput(state: unknown): unknown {
  if (typeof state === "string") return state;
  return Array.isArray(state)
    ? JSON.stringify(state)
    : [{ role: "user", content: [{ type: "input_json", data: state }] }];
}

function toQuestion(name: string, question: SystemOneQuestion): unknown {
  const { type, instructions } = question;
  if (question.type === "noul") return { type: "predicate", name, instructions };
  if (question.type === "score")
    return { type, name, instructions, levels: question.criteria.map((label) => ({ label })) };
  const choices = Object.entries(question.criteria).map(([value, description]) => ({
    value,
    ...(description && { description }),
  }));
  return { type, name, instructions, choices };
}

export function fromReply(reply: unknown): unknown {
  const answers = field(reply, "answers");
  if (!Array.isArray(answers)) return {};
  const named = answers.map((answer, index) => [field(answer, "name") ?? `q${index}`, fromAnswer(answer)]);
  return { ...(reply as object), answers: Object.fromEntries(named) };
}

function fromAnswer(answer: unknown): unknown {
  if (field(answer, "type") === "predicate") return { type: "noul", noul: field(answer, "probability") };
  const listed = field(answer, "probabilities");
  if (!Array.isArray(listed)) return answer;
  const pairs = listed.map((one) => [field(one, "value"), field(one, "probability")]);
  return { ...(answer as object), probabilities: Object.fromEntries(pairs) };
}
