import { DecisionClient, type Message, type TurnOptions } from "yeanay";
import { defineProvider, ProviderError, type ProviderSettings, type State } from "yeanay/provider";

type Rule = (statement: string, state: State) => number | undefined;

/** A provider that answers by a rule, or by which name or word a statement holds, and records its requests. */
export function model(rule: Rule | Record<string, number> = {}, settings: Partial<ProviderSettings> = {}) {
  const judge: Rule =
    typeof rule === "function"
      ? rule
      : (text) => Object.entries(rule).find(([word]) => text.includes(word))?.[1];
  const requests: { state: State; statements: string[] }[] = [];
  const provider = defineProvider({
    id: "by-rule",
    settings,
    answer({ state, questions }) {
      requests.push({ state, statements: questions.map(({ text }) => text) });
      return questions.map(({ text }) => {
        const probability = judge(text, state);
        return probability === undefined ? undefined : { probability };
      });
    },
  });
  return { provider, requests, asked: () => requests.flatMap(({ statements }) => statements) };
}

/** Ways of getting no answer, with the reason that each gives. */
export const SILENT = [
  ["no_provider", () => null],
  [
    "unauthorized",
    () =>
      defineProvider({
        id: "dead",
        answer() {
          throw new ProviderError("unauthorized", "The key was refused.");
        },
      }),
  ],
] as const;

/** Messages from lines such as "Sam: Hello.", with the ids 1, 2 and so on. Sam is the user. */
export function chat(...lines: string[]): Message[] {
  return lines.map((line, index) => {
    const [name = "", ...words] = line.split(": ");
    return { id: index + 1, role: name === "Sam" ? "user" : "assistant", name, content: words.join(": ") };
  });
}

export function turnOf(provider: TurnOptions["provider"], options: Partial<TurnOptions> = {}) {
  return new DecisionClient({ char: "Mira", user: "Sam" }).turn({
    provider,
    messages: chat("Sam: Hello."),
    ...options,
  });
}

export const whys = (result: { outcomes: readonly { why: string }[] }) =>
  result.outcomes.map(({ why }) => why);
export const names = (characters: readonly { name: string }[]) => characters.map(({ name }) => name);
export const factsOf = (request?: { state: State }) =>
  request?.state.kind === "chat" ? request.state.facts : undefined;
