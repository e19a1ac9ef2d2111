import type { TurnAccess } from "../../turn/for-features/turn-access";
import { readMessage, textIn } from "../../window/read-message";
import type { ImportedPreset, PresetSection, PromptMessage } from "./preset";
import { wrap } from "./wrap";

/** A message that stands `depth` messages before the end of the chat. */
export type AtDepth = PromptMessage & { readonly depth: number };

/** A section with its text, or with the messages that it stands for. */
export interface FilledSection {
  readonly section: PresetSection;
  readonly filling: string | readonly PromptMessage[];
  /** Where the messages are the chat: what stands just before and after it. */
  readonly chat?: { readonly before: string; readonly after: string };
}

/** The text of the chat's visible messages. It is never read as a template. */
export function historyOf({ chat, characters }: TurnAccess, most: number | undefined): PromptMessage[] {
  const messages: PromptMessage[] = [];
  for (let index = chat.length - 1; index >= 0 && !(most && messages.length >= most); index--) {
    const { role, name, hidden, pieces } = readMessage(chat.at(index) as object, index);
    const text = hidden || role === "tool" ? "" : textIn(pieces());
    if (!text.trim()) continue;
    const content = role === "assistant" && name && characters.length > 1 ? `${name}: ${text}` : text;
    messages.push({ role: role === "user" || role === "assistant" ? role : "system", content });
  }
  return messages.reverse();
}

/** Wraps the sections, joins those of a group, and puts what has a depth into the chat. Blank ones are left out. */
export function toMessages(
  filled: readonly FilledSection[],
  others: readonly AtDepth[],
  format: ImportedPreset["wrapFormat"],
): PromptMessage[] {
  const atDepth: AtDepth[] = [];
  const runs: [FilledSection, ...FilledSection[]][] = [];
  for (const one of filled) {
    const { section, filling } = one;
    if (typeof filling === "string" && !filling.trim()) continue;
    if (section.depth !== undefined && !one.chat) {
      for (const message of messagesOf([one], format, false))
        atDepth.push({ ...message, depth: section.depth });
    } else if (belongTogether(runs.at(-1)?.[0], one)) runs.at(-1)?.push(one);
    else runs.push([one]);
  }
  const waiting = [...atDepth, ...others];
  const messages = runs.flatMap((run): PromptMessage[] => {
    const [{ chat }] = run;
    if (!chat) return messagesOf(run, format, true);
    const history = inserted(messagesOf(run, format, true), waiting.splice(0));
    return [{ role: "system", content: chat.before }, ...history, { role: "system", content: chat.after }];
  });
  return [...messages, ...inserted([], waiting)].filter(({ content }) => content !== "");
}

function belongTogether(first: FilledSection | undefined, { section, filling }: FilledSection): boolean {
  if (typeof first?.filling !== "string" || typeof filling !== "string" || !section.group) return false;
  return first.section.group?.id === section.group.id && first.section.role === section.role;
}

function messagesOf(
  run: readonly [FilledSection, ...FilledSection[]],
  format: ImportedPreset["wrapFormat"],
  isInPlace: boolean,
): PromptMessage[] {
  const [{ section: first, filling }] = run;
  if (typeof filling !== "string") return [...filling];
  const texts = run.map(({ section, filling: text }) =>
    wrap(text as string, section.skipWrap ? "" : section.name, format, 2),
  );
  return [
    {
      role: first.role,
      content: wrap(texts.join("\n\n"), (isInPlace && first.group?.name) || "", format, 1),
    },
  ];
}

function inserted(history: readonly PromptMessage[], waiting: readonly AtDepth[]): PromptMessage[] {
  const before = new Map<number, PromptMessage[]>();
  for (const { role, content, depth } of waiting.toSorted((a, b) => b.depth - a.depth)) {
    const index = Math.max(0, history.length - depth);
    if (!before.get(index)?.push({ role, content })) before.set(index, [{ role, content }]);
  }
  return [
    ...history.flatMap((message, index) => [...(before.get(index) ?? []), message]),
    ...(before.get(history.length) ?? []),
  ];
}
