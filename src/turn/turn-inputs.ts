import type { Dispatcher } from "../client/dispatcher";
import type { Problem } from "../client/events";
import type { ProviderChoice } from "../client/options";
import type { Template } from "../template/compile";
import type { TemplateContext } from "../template/context";
import { type Environment, frozenEnvironment, type Variables } from "../template/environment";
import type { Dialect, Node } from "../template/syntax";
import type { AnswerCache } from "./cache/answer-cache";
import type { TemplateCache } from "./cache/template-cache";
import { ChatText } from "./chat-text";
import type { ParsedTurnOptions } from "./options";
import type { TurnMemory } from "./snapshot/memory";
import { startTurn, type TurnStart } from "./snapshot/snapshot";
import { defined, toContext } from "./turn-context";

const MAX_PROBLEMS = 100;

/** What a client lends its turns. */
export interface TurnServices {
  readonly cache: AnswerCache;
  readonly templates: TemplateCache;
  dispatcher(provider: ProviderChoice["provider"]): Dispatcher | undefined;
  report(problem: Problem): void;
}

/** All of a turn that is fixed when it is made, and is the same before and after the reply. */
export interface TurnInputs {
  readonly options: ParsedTurnOptions;
  readonly cache: AnswerCache;
  readonly start: TurnStart;
  /** The host's variables over the snapshot's. */
  readonly variables: Pick<Variables, "get">;
  /** The variables that were passed or set outright, and not only added to. */
  readonly assigned: Set<string>;
  readonly context: TemplateContext;
  readonly frozen: Environment;
  readonly chatText: ChatText;
  readonly problems: readonly Problem[];
  report(problem: Problem): void;
  /** Default: the turn's. Each is the same throughout the turn, so one that is unregistered meanwhile stays so. */
  dispatcher(provider?: ProviderChoice["provider"]): Dispatcher | undefined;
  /** Default dialect: a greeting's is its card's, and anything else's the turn's. */
  parse(template: string | Template, dialect?: Dialect): readonly Node[];
}

export function toTurnInputs(given: ParsedTurnOptions, services: TurnServices): TurnInputs {
  const { characters = [] } = given;
  const options = {
    ...given,
    char: given.char ?? (characters.length === 1 ? characters[0]?.name : undefined),
  };
  const own = services.dispatcher(options.provider);
  const dispatchers = new Map<ProviderChoice["provider"], Dispatcher | undefined>([
    [undefined, own],
    [options.provider === undefined ? own?.id : options.provider, own],
  ]);
  const dispatcher: TurnInputs["dispatcher"] = (provider) => {
    if (!dispatchers.has(provider)) dispatchers.set(provider, services.dispatcher(provider));
    return dispatchers.get(provider);
  };
  const problems: Problem[] = [];
  const report = (problem: Problem): void => {
    if (problems.length >= MAX_PROBLEMS || problems.some(({ message }) => message === problem.message))
      return;
    problems.push(problem);
    services.report(problem);
  };
  const start = startTurn(options.messages, options, report);
  const passed = new Map(defined(options.variables).map(([name, value]) => [name, String(value)]));
  const over = ({ variables }: TurnMemory): TurnInputs["variables"] => ({
    get: (name) => passed.get(name) ?? variables.get(name),
  });
  const chatText = new ChatText(report);
  const context = toContext(options, services.templates, chatText);
  return {
    options,
    cache: services.cache,
    start,
    variables: over(start.reply?.memory ?? start.memory),
    assigned: new Set(passed.keys()),
    context,
    frozen: frozenEnvironment(over(start.memory)),
    chatText,
    problems,
    report,
    dispatcher,
    parse: context.parse,
  };
}
