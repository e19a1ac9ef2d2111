import type { ChoiceOption } from "../../questions/question";
import { oneLine, optionText, subjectText } from "../../questions/wording";
import type { State } from "../../window/state";
import { factLines, quotedTranscript } from "./transcript";

export interface ChatMessage {
  readonly role: "system" | "user" | "assistant";
  readonly content: string;
}

export const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

/** The instruction stands here, where it is read once. Every word after the chat is read for each question. */
function opening(state: State): string {
  const subject = state.kind === "chat" ? "conversation" : "text";
  return `Read the ${subject}, then answer the question after it with the bare answer and nothing else.\n\n${quotedTranscript(state)}`;
}

/** The chat comes before the question, so that every question about it shares a prefix. */
export function chatPrompt(state: State, question: string): ChatMessage[] {
  return [{ role: "user", content: `${opening(state)}\n${factLines(state)}${question}` }];
}

/** The start that every prompt about this state will have, once its last message is finished. */
export function chatPromptStart(state: State): ChatMessage[] {
  return [{ role: "user", content: opening(state).trimEnd().replace(/"$/, "") }];
}

export function yesNoQuestion(statement: string): string {
  return `True or false: ${oneLine(statement)}`;
}

export function letteredQuestion(subject: string, options: readonly ChoiceOption[]): string {
  const lines = options.map((option, index) => `${LETTERS[index]?.toUpperCase()}. ${optionText(option)}\n`);
  return `${subjectText(subject)}:\n${lines.join("")}Answer with one letter.`;
}
