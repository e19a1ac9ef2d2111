import type { Token } from "node-llama-cpp";
import { logOdds } from "yeanay/internal";
import {
  type DecisionProvider,
  defineProvider,
  ProviderError,
  type ProviderRequest,
  readByOption,
  stateToJson,
} from "yeanay/provider";
import { readOneWord } from "../../../src/internal/readout/reply";
import { loadOnPeerEngine } from "./peer-engine";

const SYSTEM = "You judge whether a statement is true of a conversation. Reply with one word: yes or no.";
const YES_NO = [
  ["yes", "y", "true"],
  ["no", "n", "false"],
];

/** The reference method: the state as JSON, one yes/no for each statement and option, the prefix cached. */
export async function referenceBaseline(modelPath: string, threads?: number): Promise<DecisionProvider> {
  const { llamaCpp, model } = await loadOnPeerEngine(modelPath, threads);
  const wrapper = llamaCpp.resolveChatWrapper(model);
  const sequence = (await model.createContext({ contextSize: 4096, flashAttention: true })).getSequence();

  async function probabilityOf(statement: string, request: ProviderRequest): Promise<number> {
    const text = `${JSON.stringify(stateToJson(request.state))}\n\nStatement: ${statement}`;
    const { contextText } = wrapper.generateContextState({
      chatHistory: [
        { type: "system", text: SYSTEM },
        { type: "user", text },
        { type: "model", response: [] },
      ],
    });
    const tokens = contextText.tokenize(model.tokenizer);
    await sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    request.addUsage({ inputTokens: tokens.length, cachedTokens: sequence.nextTokenIndex });
    const generateNext = { probabilities: true, options: { temperature: 1, topK: 40, topP: 1, minP: 0 } };
    const outputs = await sequence.controlledEvaluate([
      ...tokens.slice(sequence.nextTokenIndex, -1),
      [tokens.at(-1) as Token, { generateNext }],
    ]);
    const candidates = [...(outputs.at(-1)?.next.probabilities ?? [])].map(([id, probability]) => ({
      token: model.detokenize([id]),
      probability,
    }));
    const read = readOneWord({ text: "", positions: [{ token: "", candidates }] }, YES_NO);
    if (!read) throw new ProviderError("no_verdict", "Neither yes nor no.");
    return read.weights[0] as number;
  }

  return defineProvider({
    id: "reference",
    settings: { batchSize: 1, timeLimitMs: 600_000 },
    async answer(request) {
      const [question] = request.questions;
      if (!question || question.kind === "yesNo")
        return [{ probability: await probabilityOf(question?.text ?? "", request) }];
      return [
        await readByOption(question, async (statement) => logOdds(await probabilityOf(statement, request))),
      ];
    },
  });
}
