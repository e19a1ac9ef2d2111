import { buildWindow, choice, type Message, type Question, score, yesNo } from "yeanay";
import type { LabelledCase } from "yeanay/evaluation";
import type { State } from "yeanay/provider";
import { stateOf } from "../../src/client/options";
import { questionOf } from "../../src/evaluation/cases";
import {
  LATEST_STARTS_SCENE,
  presenceStatement,
  quotedMemoryStatement,
  speakerStatement,
} from "../../src/features/statements";
import { outcomesOf } from "../../src/questions/question";
import { MAX_DEPTH } from "../../src/window/message";
import { type JsonObject, toJson } from "../../src/window/state";
import type { Chat } from "./chat";

/** A question as it reaches a provider, with its right answer. */
export interface Example {
  readonly state: State;
  readonly question: Question;
  readonly expected: boolean | string;
}

function chatState(messages: readonly Message[], facts?: object): State {
  return {
    kind: "chat",
    messages: buildWindow(messages, { depth: MAX_DEPTH, include: ["tool"] }).messages,
    ...(facts && { facts: toJson(facts, "facts") as JsonObject }),
  };
}

function stateAt({ messages, state, facts: own }: Chat, cut: string, facts: object | undefined = own): State {
  if (Number(cut) > (state === undefined ? messages.length : 1))
    throw new Error(`cut ${cut} lies past the last message`);
  return state === undefined
    ? chatState(messages.slice(0, Number(cut)), facts)
    : { kind: "data", value: state };
}

function requireAmong(labels: readonly string[], allowed: readonly string[]): void {
  const stray = labels.find((label) => !allowed.includes(label));
  if (stray !== undefined) throw new Error(`the label "${stray}" is not among ${allowed.join(", ")}`);
}

export function exampleOfCase(labelled: LabelledCase): Example {
  const [question, { messages, facts, state, expected }] = [questionOf(labelled), labelled];
  if (question.kind === "multiChoice" || typeof expected === "object")
    throw new Error("Training takes a multiple choice as one yes/no case for each option.");
  return {
    state:
      messages && !facts
        ? chatState(messages)
        : stateOf({ messages, facts, state, depth: 200, include: ["tool"] }),
    question,
    expected,
  };
}

/** Everything that a chat labels. Features' questions get the words and facts that the features send. */
export function examplesOfChat(chat: Chat): Example[] {
  const atCuts = (question: Question, labels: Record<string, boolean | string>): Example[] =>
    Object.entries(labels).map(([cut, expected]) => {
      if (question.kind !== "yesNo") requireAmong([String(expected)], outcomesOf(question));
      return { state: stateAt(chat, cut), question, expected };
    });
  const ofRoster = (
    { characters, expected, lastSeen }: Chat["presence"][number],
    statement: typeof speakerStatement,
  ): Example[] =>
    Object.entries(expected).flatMap(([cut, names]) => {
      requireAmong(
        names,
        characters.map(({ name }) => name),
      );
      return characters.map(({ name }) => ({
        state: stateAt(chat, cut, { candidates: characters, last_seen_in_scene: lastSeen }),
        question: yesNo(statement(name, true)),
        expected: names.includes(name),
      }));
    });
  return [
    ...chat.statements.flatMap(({ statement, expected }) => atCuts(yesNo(statement), expected)),
    ...chat.choices.flatMap(({ subject, options, expected }) => {
      const described = options.map((one) =>
        typeof one === "string" ? [one, null] : [one.name, one.description],
      );
      return atCuts(choice(subject, Object.fromEntries(described)), expected);
    }),
    ...chat.scores.flatMap(({ subject, levels, expected }) => atCuts(score(subject, levels), expected)),
    ...chat.speakers.flatMap((roster) => ofRoster(roster, speakerStatement)),
    ...chat.presence.flatMap((roster) => ofRoster(roster, presenceStatement)),
    ...atCuts(yesNo(LATEST_STARTS_SCENE), chat.sceneStarts),
    ...chat.memories.flatMap(({ text, responder, expected }) =>
      atCuts(yesNo(quotedMemoryStatement(text, responder)), expected),
    ),
  ];
}
