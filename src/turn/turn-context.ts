import type { Template } from "../template/compile";
import type { Character, TemplateContext } from "../template/context";
import type { Dialect, Node } from "../template/syntax";
import type { TemplateCache } from "./cache/template-cache";
import { chatFacts } from "./chat-facts";
import type { ChatText } from "./chat-text";
import type { ParsedTurnOptions } from "./options";

type TurnContext = TemplateContext & {
  parse(template: string | Template, dialect?: Dialect): readonly Node[];
};

/** What a turn's templates can read. */
export function toContext(
  options: ParsedTurnOptions,
  templates: TemplateCache,
  chatText: ChatText,
): TurnContext {
  const { timeZone, locale = "en", now = Date.now } = options;
  const listed: readonly Character[] = options.characters ?? [];
  const character = responder(options.char ?? "Assistant", listed);
  const characters = listed.length > 0 ? listed : [character];
  const chat = chatFacts(options.messages, chatText);
  const parse = templates.parser(options.delimiters ?? "both");
  const dialectOf = (template: string | Template): Dialect | null | undefined =>
    characters.find(({ greetings }) => Array.isArray(greetings) && greetings.includes(template))?.dialect;
  let moment: Date | undefined;
  return {
    character,
    characters,
    user: options.user ?? "User",
    persona: options.persona ?? "",
    model: options.model ?? "",
    chatId: String(options.chatId ?? ""),
    generation: options.generation ?? "normal",
    chat,
    macros: new Map(defined(options.macros).map(([name, macro]) => [name.toLowerCase(), macro])),
    input: () => (typeof options.input === "string" ? chatText.read(options.input) : chat.newest("user")),
    random: options.random ?? Math.random,
    clock() {
      moment ??= new Date(typeof now === "function" ? now() : now);
      return { now: moment, timeZone, locale };
    },
    parse: (template: string | Template, dialect?: Dialect) =>
      parse(
        template,
        (dialect ?? dialectOf(template) ?? options.dialect) === "sillytavern" ? "sillytavern" : "marinara",
      ),
  };
}

export function defined<T>(record: Readonly<Record<string, T | null | undefined>> = {}): [string, T][] {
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
