import type { Route } from "../client/route";
import type { AnswerTo } from "../questions/answer";
import type { Question } from "../questions/question";
import { Renderer } from "../template/render";
import { type Target, toTarget } from "./batcher";
import type { Stage } from "./stage";
import type { FeatureCall, TurnAccess } from "./turn-access";

export function expand({ setting }: Stage, statement: string): string {
  const { context, frozen, parse } = setting;
  return new Renderer(context, frozen, frozen).statement(parse(statement));
}

export function featureAccess(stage: Stage): TurnAccess {
  const { options, start } = stage.setting;
  return {
    get messages() {
      return stage.chat.all;
    },
    phase: stage.phase,
    char: options.char,
    user: options.user,
    characters: options.characters ?? [],
    turnNumber: start.number,
    window: (depth) => stage.window(depth),
    settings: (provider) => routeFor(stage, provider)?.settings(),
    expand: (statement) => expand(stage, statement),
    ask<Q extends Question>(questions: readonly Q[], call: FeatureCall) {
      const asked = questions.map((question) =>
        withOwnThreshold(question, call.threshold, options.threshold),
      );
      return stage.asker.askDirectly(targetFor(stage, call), asked, call.source) as Promise<AnswerTo<Q>[]>;
    },
    async check(written, source) {
      const statement = expand(stage, written);
      const uses = statement ? [{ kind: "yesNo", statement, modifiers: {}, nested: false } as const] : [];
      const [planned] = stage.asker.plan(uses, { source, tier: "lore" });
      if (!planned) {
        const message = "The statement is empty once its macros are filled in.";
        return {
          kind: "yesNo",
          statement,
          source,
          phase: stage.phase,
          status: "unanswered",
          yes: false,
          message,
        };
      }
      await stage.asker.demand([planned]);
      return stage.asker.describe(planned);
    },
    async render(content, source) {
      const [text = ""] = await stage.render([content], { source, tier: "lore" }, { dryRun: true });
      return text;
    },
    remembered: (name) => start.memory.features.get(name),
    remember: (name, update) => stage.features.set(name, update(stage.features.get(name))),
  };
}

function routeFor({ setting }: Stage, provider: FeatureCall["provider"]): Route | undefined {
  return provider === undefined ? setting.route : setting.services.route(provider);
}

function targetFor(stage: Stage, { depth, state, provider, deadlineMs }: FeatureCall): Target {
  return toTarget(stage.setting.services.cache, {
    route: routeFor(stage, provider),
    state: state ?? { kind: "chat", messages: stage.window(depth) },
    phase: stage.phase,
    deadlineMs,
  });
}

function withOwnThreshold(question: Question, ofCall?: number, ofTurn?: number): Question {
  if (question.kind !== "yesNo") return question;
  const threshold = ofCall ?? question.threshold ?? ofTurn;
  return threshold === undefined ? question : { ...question, threshold };
}
