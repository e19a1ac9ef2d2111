import type { ChoiceOption, YesNoQuestion } from "./question";

/** The start of what a server could take for a control token: `<|im_end|>`, `</think>`, `[INST]`, `[|user|]`, `◁think▷`. */
const CONTROL_TOKEN_START =
  /<(?=[^\s<>]{1,60}>|[|｜])|\[(?=(?:\/?[A-Z_]{1,60}\d*|[gs]MASK|(?:unused|control_?)\d+)\]|[|｜]|e~\[)|\](?=~\S{1,3}[[\]])|◁(?=\S)/g;

/** A statement together with its criteria. */
export function fullStatement({ text, criteria }: YesNoQuestion): string {
  return [
    text,
    criteria?.true && `True if: ${criteria.true}`,
    criteria?.false && `False if: ${criteria.false}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** One option of a choice, as a statement that is true or false. */
export function optionStatement(subject: string, option: ChoiceOption): string {
  return `${subjectText(subject)}: ${optionText(option).replace(/\.$/, "")}.`;
}

export function subjectText(subject: string): string {
  return oneLine(subject).replace(/[.:]$/, "");
}

export function optionText({ name, description }: ChoiceOption): string {
  return oneLine(description ? `${name} (${description})` : name);
}

/** Text that can neither start a line that looks like another speaker's, nor become a control token. */
export function oneLine(text: string): string {
  return text
    .replace(/[\s\u0085]+/g, " ")
    .replace(CONTROL_TOKEN_START, "$& ")
    .trim()
    .toWellFormed();
}
