import type { Question } from "yeanay";
import { transcript } from "yeanay/internal";
import { type DecisionProvider, defineProvider } from "yeanay/provider";
import { loadOnPeerEngine } from "./peer-engine";

/** The part of node-llama-cpp 3.22 that the locked version's types lack. */
interface DecidingModel {
  createDecisionContext(options: { contextSize: number }): Promise<{
    warmup(): Promise<void>;
    decideWithMeta(
      document: string,
      questions: Record<string, unknown>,
    ): Promise<{
      answers: Record<string, { value?: number; probabilities?: Record<string, number> }>;
      tokenUsage: { input: number };
    }>;
  }>;
}

function toPeerQuestion(question: Question): unknown {
  if (question.kind !== "choice") return { type: "noul", instruction: question.text };
  return {
    type: "choice",
    instruction: question.text,
    criteria: Object.fromEntries(
      question.options.map(({ name, description }) => [name, description ?? null]),
    ),
  };
}

/** node-llama-cpp's own `decide()`, with its defaults, on the plain transcript. */
export async function decideBaseline(modelPath: string, threads?: number): Promise<DecisionProvider> {
  const { model } = await loadOnPeerEngine(modelPath, threads);
  const context = await (model as unknown as DecidingModel).createDecisionContext({
    contextSize: Number(process.env.CONTEXT_SIZE ?? 4096),
  });
  await context.warmup();
  return defineProvider({
    id: "decide",
    settings: { timeLimitMs: 600_000 },
    async answer({ state, questions, addUsage }) {
      const { answers, tokenUsage } = await context.decideWithMeta(
        transcript(state),
        Object.fromEntries(questions.map(toPeerQuestion).entries()),
      );
      addUsage({ inputTokens: tokenUsage.input });
      return questions.map((_, index) => ({
        probability: answers[index]?.value,
        probabilities: answers[index]?.probabilities,
      }));
    },
  });
}
