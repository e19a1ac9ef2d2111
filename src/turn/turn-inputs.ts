import type { Dispatcher } from "../client/dispatcher";
import type { ProviderChoice } from "../client/options";
import type { Template } from "../template/compile";
import type { Character, TemplateContext } from "../template/context";
import { type Environment, frozenEnvironment } from "../template/environment";
import type { Node } from "../template/syntax";
import { MAX_DEPTH, type Message, toWindowMessage } from "../window/message";
import type { AnswerCache } from "./cache/answer-cache";
import type { TemplateCache } from "./cache/template-cache";
import type { ParsedTurnOptions } from "./options";
import { identify } from "./snapshot/message-identity";
import { startTurn, type TurnStart } from "./snapshot/snapshot";

/** What a client lends its turns. */
export interface TurnServices {
  readonly cache: AnswerCache;
  readonly templates: TemplateCache;
  dispatcher(provider: ProviderChoice["provider"]): Dispatcher | undefined;
}

/** All of a turn that is fixed when it is made, and is the same before and after the reply. */
export interface TurnInputs {
  readonly options: ParsedTurnOptions;
  readonly services: TurnServices;
  readonly dispatcher: Dispatcher | undefined;
  readonly start: TurnStart;
  readonly context: TemplateContext;
  readonly frozen: Environment;
  parse(template: string | Template): readonly Node[];
}

export function toTurnInputs(given: ParsedTurnOptions, services: TurnServices): TurnInputs {
  const { characters = [] } = given;
  const options = {
    ...given,
    char: given.char ?? (characters.length === 1 ? characters[0]?.name : undefined),
  };
  const start = startTurn(options.snapshot, identify(options.messages, options));
  for (const [name, value] of defined(options.variables)) start.memory.variables.set(name, String(value));
  const parse = services.templates.parser(options.delimiters ?? "both");
  const character = responder(options.char ?? "Assistant", characters);
  const input = options.input ?? newestInput(options.messages);
  const context: TemplateContext = {
    character,
    characters: characters.length > 0 ? characters : [character],
    user: options.user ?? "User",
    persona: options.persona ?? "",
    model: options.model ?? "",
    chatId: String(options.chatId ?? ""),
    input,
    macros: new Map(defined(options.macros).map(([name, macro]) => [name.toLowerCase(), macro])),
    parse,
  };
  const dispatcher = services.dispatcher(options.provider);
  const frozen = frozenEnvironment(start.memory.variables);
  return { options, services, dispatcher, start, context, frozen, parse };
}

function defined<T>(record: Readonly<Record<string, T | null | undefined>> = {}): [string, T][] {
  return Object.entries(record).filter(
    (entry): entry is [string, T] => entry[1] !== undefined && entry[1] !== null,
  );
}

function responder(name: string, characters: readonly Character[]): Character {
  const fold = (text: string): string => text.trim().toLowerCase();
  return (
    characters.find((character) => character.name === name) ??
    characters.find((character) => fold(character.name) === fold(name)) ?? { name }
  );
}

function newestInput(messages: readonly Message[]): string {
  const end = Math.max(0, messages.length - MAX_DEPTH);
  for (let index = messages.length - 1; index >= end; index--) {
    const message = messages[index];
    const visible = message?.role === "user" && toWindowMessage(message, {});
    if (visible) return visible.content;
  }
  return "";
}
