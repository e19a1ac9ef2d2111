import { type Answer, type DecisionClient, NONE_OF_THESE } from "yeanay";
import type { CaseResult } from "yeanay/evaluation";
import { outcomesOf } from "../../src/questions/question";
import { accessTurn } from "../../src/turn/for-features/turn-access";
import type { Labelled } from "./data";
import type { Example } from "./examples";

/** Asks labelled data through the SDK. Each result's task is its subject. */
export async function askAll(client: DecisionClient, data: readonly Labelled[]): Promise<CaseResult[]> {
  const ready = await client.ready();
  if (!ready.available) throw new Error(ready.message);
  const results: CaseResult[] = [];
  // Shortest first, so that each window extends the one before and is read once.
  const size = ({ state }: Example): number => (state.kind === "chat" ? state.messages.length : 0);
  for (const { subject, examples } of data)
    for (const example of examples.toSorted((a, b) => size(a) - size(b)))
      results.push(await ask(client, example, subject));
  return results;
}

async function ask(
  client: DecisionClient,
  { state, question, expected }: Example,
  task: string,
): Promise<CaseResult> {
  // Only a feature can send facts beside the messages, so this asks as one.
  const turn = accessTurn(client.turn({ messages: [] }));
  const [answer] = (await turn.ask([question], { source: "measure", state, deadlineMs: 300_000 })) as [
    Answer,
  ];
  if (answer.status === "unanswered") throw new Error(answer.message);
  const options =
    question.kind === "yesNo" ? undefined : outcomesOf(question).filter((name) => name !== NONE_OF_THESE);
  // A case cannot hold a score, so its level stands as a choice.
  const asCase = "level" in answer ? { ...answer, choice: answer.level } : answer;
  return {
    case: { task, messages: [], statement: question.text, options, expected },
    answer: asCase as CaseResult["answer"],
  };
}
