import type { Problem } from "../client/events";
import type { Phase } from "../policy/deferring";
import { MAX_OUTCOMES } from "../questions/builders";
import type { Template } from "../template/compile";
import type { TemplateContext } from "../template/context";
import { callHost, type Environment, type Variables } from "../template/environment";
import { checkRenderedLength, type Meter } from "../template/limits";
import { unknownMacro } from "../template/macros/names";
import { plan } from "../template/plan";
import { Renderer } from "../template/render";
import type { Branch, Dialect, Node } from "../template/syntax";
import type { WindowMessage } from "../window/message";
import { recentMessages } from "../window/recent-messages";
import { BatchSender, type BatchTarget, toTarget } from "./asking/batch-sender";
import type { Origin, Statement } from "./asking/statement";
import { StatementQueue } from "./asking/statement-queue";
import { StatementTable } from "./asking/statement-table";
import { DEFAULT_MAX_STATEMENTS } from "./options";
import type { TurnMemory } from "./snapshot/memory";
import { PendingChanges } from "./snapshot/pending-changes";
import type { Timer } from "./snapshot/timers";
import type { TurnInputs } from "./turn-inputs";
import type { TurnMessages } from "./turn-messages";

/** Parsed templates that are rendered together. */
export interface Sections {
  readonly sections: readonly (readonly Node[])[];
  /** A preset's own values and macros, on top of the turn's. */
  readonly own?: Pick<TemplateContext, "values" | "macros">;
  /** The text of those values, once one of the renders that share them has made it. */
  readonly rendered?: Map<string, string>;
}

interface RenderOptions {
  readonly dryRun?: boolean;
  /** For one piece of a call whose limits hold for all its pieces together. */
  readonly meter?: Meter;
  trace?(section: number, branch: Branch, taken: boolean): void;
}

const TOO_MANY_OPTIONS: Problem = {
  code: "options_dropped",
  message: `A choice is compared with more than ${MAX_OUTCOMES - 1} options. The later ones are not offered.`,
};

/** One phase of a turn, before or after the reply: a window, a budget, a deadline and what was written. */
export class TurnPhase {
  readonly inputs: TurnInputs;
  readonly chat: TurnMessages;
  readonly name: Phase;
  readonly table: StatementTable;
  readonly queue: StatementQueue;
  readonly variables: PendingChanges<string>;
  readonly lore: PendingChanges<Timer>;
  /** The names of presets' values, which lore knows only once it is rendered as part of the prompt. */
  readonly presetValues = new Set<string>();
  readonly #earlier: TurnPhase | undefined;
  readonly #window: WindowMessage[];
  #target: BatchTarget | undefined;
  #lastRender: Promise<unknown> = Promise.resolve();

  constructor(inputs: TurnInputs, chat: TurnMessages, earlier?: TurnPhase, saves = true) {
    const { options, start, cache } = inputs;
    const {
      maxStatements = DEFAULT_MAX_STATEMENTS,
      deadlineMs,
      signal,
      threshold,
      chatId,
      onRequest,
    } = options;
    this.inputs = inputs;
    this.chat = chat;
    this.name = chat.hasReply ? "afterReply" : (options.phase ?? "beforeReply");
    this.#earlier = earlier;
    this.#window = recentMessages(chat, options);
    this.table = new StatementTable({
      maxStatements,
      turn: start.number,
      timers: start.memory.timers,
      earlier: earlier?.table,
    });
    const sender = new BatchSender({ cache, saves, deadlineMs, signal, chatId, onRequest });
    this.queue = new StatementQueue(this.table, sender, () => this.target, threshold);
    this.variables = new PendingChanges(earlier?.variables ?? inputs.variables);
    this.lore = new PendingChanges(start.memory.lore);
  }

  get target(): BatchTarget {
    this.#target ??= toTarget({
      dispatcher: this.inputs.dispatcher(),
      state: { kind: "chat", messages: this.#window },
      phase: this.name,
    });
    return this.#target;
  }

  window(depth?: number): WindowMessage[] {
    return depth === undefined
      ? [...this.#window]
      : recentMessages(this.chat, { ...this.inputs.options, depth });
  }

  /** A phase like this one as it began, whose answers, slots and writes go nowhere. */
  throwawayCopy(): TurnPhase {
    return new TurnPhase(this.inputs, this.chat, this.#earlier, false);
  }

  parse(templates: readonly (string | Template)[], dialect?: Dialect): Sections {
    return { sections: templates.map((template) => this.inputs.parse(template, dialect)) };
  }

  plan({ sections, own }: Sections, origin: Origin, meter?: Meter): Statement[] {
    const { context, frozen, chatText, report } = this.inputs;
    const all = [...(own?.values?.values() ?? []), ...sections];
    for (;;) {
      try {
        const statements = this.queue.plan(plan(all, { ...context, ...own }, frozen, meter), origin);
        if (statements.some(({ hasTooManyOptions }) => hasTooManyOptions)) report(TOO_MANY_OPTIONS);
        return statements;
      } catch (error) {
        if (meter) throw error;
        chatText.shortenAfter(error);
      }
    }
  }

  /** Renders run in the order of their calls, so that variables do not depend on which answer came first. */
  async render(parse: () => Sections, origin: Origin, options: RenderOptions = {}): Promise<string[]> {
    const sections = parse();
    const statements = this.plan(sections, origin, options.meter);
    const write = (): Promise<string[]> =>
      this.#write(sections, options).catch((error) => {
        if (options.meter) throw error;
        this.inputs.chatText.shortenAfter(error);
        this.plan(sections, origin);
        return write();
      });
    const rendering = Promise.all([this.queue.sendAndWait(statements), this.#lastRender]).then(write);
    this.#lastRender = rendering.catch(() => {});
    return rendering;
  }

  /** An environment whose decisions are this phase's, and which pauses at one that is still open. */
  environment(variables: Variables): Environment<Statement> {
    return {
      variables,
      onAssign: (name) => this.inputs.assigned.add(name),
      call: callHost,
      decide: (kind, text) => {
        const statement = this.table.find(kind, text);
        if (!statement?.used) return undefined;
        return this.queue.isOpen(statement) ? { wait: statement } : this.table.value(statement);
      },
    };
  }

  applyTo({ variables, timers, lore }: TurnMemory): void {
    this.variables.applyTo(variables);
    this.lore.applyTo(lore);
    this.table.advance(timers);
  }

  async #write(
    { sections, own, rendered }: Sections,
    { dryRun, trace, meter }: RenderOptions,
  ): Promise<string[]> {
    const { context, frozen, report } = this.inputs;
    // Kept apart until the end, so that a template past a limit writes nothing.
    const variables = new PendingChanges(this.variables);
    const [texts, values] = [[] as string[], new Map(rendered)];
    const environment: Environment<Statement> = {
      ...this.environment(variables),
      values,
      onUnknown: (name) =>
        (dryRun && this.presetValues.has(name)) ||
        report({ code: "unknown_macro", message: unknownMacro(name) }),
      ...(trace && { trace: (branch, taken) => trace(texts.length, branch, taken) }),
    };
    const renderer = new Renderer({ ...context, ...own }, environment, frozen, meter);
    let length = 0;
    const all = [
      ...[...(own?.values ?? [])].filter(([name]) => !values.has(name)),
      ...sections.map((nodes) => [undefined, nodes] as const),
    ];
    for (const [name, nodes] of all) {
      const steps = renderer.template(nodes);
      let step = steps.next();
      for (; !step.done; step = steps.next()) await this.queue.askNow([step.value]);
      length += step.value.length;
      checkRenderedLength(length);
      if (name === undefined) texts.push(step.value);
      else values.set(name, step.value);
    }
    if (!dryRun) variables.applyTo(this.variables);
    for (const [name, text] of values) rendered?.set(name, text);
    return texts;
  }
}
