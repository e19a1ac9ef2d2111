import type { Dispatcher } from "../../client/dispatcher";
import type { AnswerTo } from "../../questions/answer";
import type { Question } from "../../questions/question";
import { Renderer } from "../../template/render";
import { type BatchTarget, toTarget } from "../asking/batch-sender";
import type { TurnPhase } from "../turn-phase";
import type { FeatureCall, TurnAccess } from "./turn-access";

export function expand({ inputs }: TurnPhase, statement: string): string {
  const { context, frozen, parse } = inputs;
  return new Renderer(context, frozen, frozen).statement(parse(statement));
}

export function createAccess(phase: TurnPhase): TurnAccess {
  const { options, start } = phase.inputs;
  return {
    get messages() {
      return phase.chat.all;
    },
    phase: phase.name,
    char: options.char,
    user: options.user,
    characters: options.characters ?? [],
    turnNumber: start.number,
    window: (depth) => phase.window(depth),
    settings: (provider) => dispatcherFor(phase, provider)?.settings(),
    expand: (statement) => expand(phase, statement),
    ask<Q extends Question>(questions: readonly Q[], call: FeatureCall) {
      const asked = questions.map((one) => withOwnThreshold(one, call.threshold, options.threshold));
      const answers = phase.queue.askOutsideBudget(targetFor(phase, call), asked, call.source);
      return answers as Promise<AnswerTo<Q>[]>;
    },
    async check(written, source) {
      const statement = expand(phase, written);
      const uses = statement ? [{ kind: "yesNo", statement, modifiers: {}, nested: false } as const] : [];
      const [planned] = phase.queue.plan(uses, { source, tier: "lore" });
      if (!planned) {
        const message = "The statement is empty once its macros are filled in.";
        const row = { kind: "yesNo", statement, source, phase: phase.name } as const;
        return { ...row, status: "unanswered", yes: false, message };
      }
      await phase.queue.askNow([planned]);
      return phase.queue.describe(planned);
    },
    async render(content, source) {
      const [text = ""] = await phase.render([content], { source, tier: "lore" }, { dryRun: true });
      return text;
    },
    remembered: (name) => start.memory.features.get(name),
    remember: (name, update) => phase.features.set(name, update(phase.features.get(name))),
  };
}

function dispatcherFor({ inputs }: TurnPhase, provider: FeatureCall["provider"]): Dispatcher | undefined {
  return provider === undefined ? inputs.dispatcher : inputs.services.dispatcher(provider);
}

function targetFor(phase: TurnPhase, { depth, state, provider, deadlineMs }: FeatureCall): BatchTarget {
  return toTarget({
    dispatcher: dispatcherFor(phase, provider),
    state: state ?? { kind: "chat", messages: phase.window(depth) },
    phase: phase.name,
    deadlineMs,
  });
}

function withOwnThreshold(question: Question, ofCall?: number, ofTurn?: number): Question {
  if (question.kind !== "yesNo") return question;
  const threshold = ofCall ?? question.threshold ?? ofTurn;
  return threshold === undefined ? question : { ...question, threshold };
}
