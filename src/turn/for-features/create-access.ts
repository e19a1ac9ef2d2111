import type { AnswerTo } from "../../questions/answer";
import type { Question } from "../../questions/question";
import { finish } from "../../template/evaluate";
import { type Meter, sharedMeters } from "../../template/limits";
import { isWithoutMedia } from "../../template/plan";
import { Renderer } from "../../template/render";
import type { Dialect, Node } from "../../template/syntax";
import { type BatchTarget, toTarget } from "../asking/batch-sender";
import { PROMPT } from "../asking/statement";
import type { TurnPhase } from "../turn-phase";
import type { FeatureCall, TurnAccess, Written } from "./turn-access";

export function expand({ inputs }: TurnPhase, statement: string, meter?: Meter, dialect?: Dialect): string {
  const { context, frozen, parse } = inputs;
  return new Renderer(context, frozen, frozen, meter).statement(parse(statement, dialect));
}

export function createAccess(phase: TurnPhase): TurnAccess {
  const { options, start, context, frozen, parse, dispatcher, chatText } = phase.inputs;
  let meterFor = sharedMeters();
  async function render(content: string, source: string, dialect?: Dialect): Promise<string> {
    const meters = meterFor;
    try {
      const options = { dryRun: true, meter: meters(content) };
      return (
        (await phase.render(() => phase.parse([content], dialect), { source, tier: "lore" }, options))[0] ??
        ""
      );
    } catch (error) {
      if (meters === meterFor) {
        if (!chatText.hasGivenPaste) throw error;
        chatText.shortenAfter(error);
        meterFor = sharedMeters();
      }
      return render(content, source, dialect);
    }
  }
  return {
    chat: phase.chat,
    scrolledOut: start.history.scrolledOut,
    phase: phase.name,
    char: options.char,
    user: options.user,
    characters: options.characters ?? [],
    responder: context.character,
    generation: context.generation,
    turnNumber: start.number,
    random: context.random,
    hasMedia: (media) => context.chat.has(media),
    cardText: (field) =>
      String((field === "persona" ? context.persona : context.character[field as "name"]) ?? ""),
    window: (depth) => phase.window(depth),
    settings: (provider) => dispatcher(provider)?.settings(),
    expand: (statement, dialect) => expand(phase, statement, meterFor(statement), dialect),
    renderFor: (character, text, dialect) =>
      finish(
        new Renderer(context, frozen, frozen, meterFor(text)).template(parse(text, dialect), {
          character,
          depth: 0,
        }),
      ),
    ask<Q extends Question>(questions: readonly Q[], call: FeatureCall) {
      const asked = questions.map((one) => withOwnThreshold(one, call.threshold, options.threshold));
      const answers = phase.queue.askOutsideBudget(targetFor(phase, call), asked, call.source);
      return answers as Promise<AnswerTo<Q>[]>;
    },
    async check(written, source, { media, dialect } = {}) {
      const statement = expand(phase, written, meterFor(written), dialect);
      const lacksMedia = isWithoutMedia(media, context);
      const uses = statement
        ? [{ kind: "yesNo", statement, modifiers: {}, nested: false, lacksMedia } as const]
        : [];
      const [planned] = phase.queue.plan(uses, { source, tier: "lore" });
      if (!planned) {
        const message = "The statement is empty once its macros are filled in.";
        const row = { kind: "yesNo", statement, source, phase: phase.name } as const;
        return { ...row, status: "unanswered", yes: false, message };
      }
      await phase.queue.askNow([planned]);
      return phase.queue.describe(planned);
    },
    render,
    prompt({ sections, values, macros }) {
      const nodesOf = ([text, dialect, character]: Written): readonly Node[] => {
        const body = parse(text, dialect);
        const member =
          character && character !== context.character ? context.characters.indexOf(character) : -1;
        return member < 0 ? body : [{ type: "group", body, lineBreak: "", member }];
      };
      const own = {
        values: new Map(Array.from(values, ([name, written]) => [name, nodesOf(written)])),
        macros: new Map([...macros, ...context.macros]),
      };
      const parsed = { sections: sections.map(nodesOf), own, rendered: new Map<string, string>() };
      for (const name of values.keys()) phase.presetValues.add(name);
      void phase.queue.sendAndWait(phase.plan(parsed, PROMPT));
      return {
        lore: (entries) =>
          phase.render(() => ({ ...parsed, sections: entries.map(nodesOf) }), {
            source: "lorebook",
            tier: "lore",
          }),
        sections: () => phase.render(() => parsed, PROMPT),
      };
    },
    timers: start.memory.lore,
    setTimer: (key, timer) => phase.lore.set(key, timer),
  };
}

function targetFor(phase: TurnPhase, { depth, state, provider, deadlineMs }: FeatureCall): BatchTarget {
  return toTarget({
    dispatcher: phase.inputs.dispatcher(provider),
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
