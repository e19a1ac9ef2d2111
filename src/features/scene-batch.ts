import type { ProviderSettings } from "../provider/contract";
import type { YesNoAnswer } from "../questions/answer";
import type { Failure } from "../questions/reason";
import type { FeatureCall, TurnAccess } from "../turn/for-features/turn-access";
import { estimateStateTokens } from "../window/estimate";
import type { WindowMessage } from "../window/message";
import type { DataState } from "../window/state";
import { askStatements, notAsked } from "./asking";
import { LATEST_STARTS_SCENE, numberedSceneStatement } from "./statements";
import { withoutMiddle } from "./text";

const SHORTEST_MESSAGE = 64;
const TOO_LARGE: Failure = {
  reason: "too_large",
  message: "Even shortened, the messages of a scene check do not fit. Raise the provider's tokenBudget.",
};

/** Asks of each candidate whether it starts a scene, given the messages before them. */
export async function askSceneBatch(
  turn: TurnAccess,
  context: readonly WindowMessage[],
  candidates: readonly WindowMessage[],
  settings: ProviderSettings | undefined,
  call: FeatureCall,
): Promise<YesNoAnswer[]> {
  const messages = fit(context, candidates, settings?.tokenBudget ?? Number.POSITIVE_INFINITY);
  if (!messages) return candidates.map(() => notAsked(TOO_LARGE));
  const numbers = candidates.map((_, index) => messages.length - candidates.length + index + 1);
  if (!settings?.briefStatements)
    return askStatements(turn, numbers.map(numberedSceneStatement), { ...call, state: numbered(messages) });
  // Each window extends the one before, so the model still reads every message once.
  const asked = numbers.map((number) =>
    askStatements(turn, [LATEST_STARTS_SCENE], {
      ...call,
      state: { kind: "chat", messages: messages.slice(0, number) },
    }),
  );
  return (await Promise.all(asked)).flat();
}

function numbered(messages: readonly WindowMessage[]): DataState {
  return {
    kind: "data",
    value: { messages: messages.map((message, index) => ({ number: index + 1, ...message })) },
  };
}

/** Cuts the context to one message, then the middles of messages, since a scene shows at their ends. */
function fit(
  context: readonly WindowMessage[],
  candidates: readonly WindowMessage[],
  budget: number,
): WindowMessage[] | undefined {
  const fits = (messages: WindowMessage[]): boolean => estimateStateTokens(numbered(messages)) <= budget;
  const whole = [...context, ...candidates];
  if (fits(whole)) return whole;
  const fewer = [...context.slice(-1), ...candidates];
  const longest = Math.max(...fewer.map(({ content }) => content.length));
  for (let length = Math.min(longest, 4 * budget); ; length = Math.floor(length * 0.8)) {
    const cut = fewer.map((message) => ({ ...message, content: withoutMiddle(message.content, length) }));
    if (fits(cut)) return cut;
    if (length <= SHORTEST_MESSAGE) return undefined;
  }
}
