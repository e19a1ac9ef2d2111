import { type ClientOptions, DecisionClient, type Message, type Question, type TurnOptions } from "yeanay";
import { defineProvider, type ProviderSettings } from "yeanay/provider";

/** A probability for a statement, or an option for a subject. What is missing gets no answer. */
export type Script = Record<string, number | string>;

/** A provider that answers from a script, and records its requests. */
export function scripted(answers: Script = {}, settings: Partial<ProviderSettings> = {}) {
  const requests: { state: unknown; questions: readonly Question[] }[] = [];
  const script = { answers };
  return Object.assign(script, {
    requests,
    asked: () => requests.flatMap(({ questions }) => questions.map(({ text }) => text)),
    provider: defineProvider({
      id: "scripted",
      model: "scripted",
      settings,
      answer({ state, questions }) {
        requests.push({ state, questions });
        return questions.map(({ text }) => {
          const answer = script.answers[text];
          if (typeof answer === "string") return { probabilities: { [answer]: 1 } };
          return answer === undefined ? undefined : { probability: answer };
        });
      },
    }),
  });
}

/** A chat that a test plays turn by turn, passing each snapshot on through JSON as a host would. */
export function playedChat(
  answers: Script = {},
  settings: Partial<ProviderSettings> = {},
  options: ClientOptions = {},
) {
  const model = scripted(answers, settings);
  const client = new DecisionClient({ provider: model.provider, char: "Mira", user: "Sam", ...options });
  const messages: Message[] = [];
  let last: ReturnType<DecisionClient["turn"]> | undefined;
  const again = (extra: Partial<TurnOptions> = {}) => {
    model.requests.length = 0;
    const snapshot = last && JSON.parse(JSON.stringify(last.snapshot()));
    last = client.turn({ messages: [...messages], snapshot, ...extra });
    return last;
  };
  const next = (extra: Partial<TurnOptions> = {}) => {
    messages.push({ role: "user", content: `Message ${messages.length + 1}.` });
    return again(extra);
  };
  return { model, client, messages, next, again };
}

export const onOff = (condition: string) => `{{#if ${condition}}}on{{else}}off{{/if}}`;
