import type { Phase } from "../policy/deferring";
import type { Template } from "../template/compile";
import { callHost, type Environment, type Variables } from "../template/environment";
import { checkRenderedLength } from "../template/limits";
import { plan } from "../template/plan";
import { Renderer } from "../template/render";
import type { Branch, Node } from "../template/syntax";
import { DEFAULT_DEPTH, type WindowMessage } from "../window/message";
import type { Json } from "../window/state";
import { BatchSender, type BatchTarget, toTarget } from "./asking/batch-sender";
import type { Origin, Statement } from "./asking/statement";
import { StatementQueue } from "./asking/statement-queue";
import { StatementTable } from "./asking/statement-table";
import { DEFAULT_MAX_STATEMENTS } from "./options";
import { PendingChanges } from "./snapshot/pending-changes";
import type { TurnMemory } from "./snapshot/snapshot";
import type { TurnInputs } from "./turn-inputs";
import type { TurnMessages } from "./turn-messages";

interface Planned {
  readonly sections: readonly (readonly Node[])[];
  readonly statements: readonly Statement[];
}

interface RenderOptions {
  readonly dryRun?: boolean;
  trace?(section: number, branch: Branch, taken: boolean): void;
}

/** One phase of a turn, before or after the reply: a window, a budget, a deadline and what was written. */
export class TurnPhase {
  readonly inputs: TurnInputs;
  readonly chat: TurnMessages;
  readonly name: Phase;
  readonly table: StatementTable;
  readonly queue: StatementQueue;
  readonly variables: PendingChanges<string>;
  readonly features: PendingChanges<Json>;
  readonly #earlier: TurnPhase | undefined;
  readonly #window: WindowMessage[];
  #target: BatchTarget | undefined;
  #lastRender: Promise<unknown> = Promise.resolve();

  constructor(inputs: TurnInputs, chat: TurnMessages, earlier?: TurnPhase, saves = true) {
    const { options, start, services } = inputs;
    const { maxStatements = DEFAULT_MAX_STATEMENTS, deadlineMs, signal, threshold } = options;
    this.inputs = inputs;
    this.chat = chat;
    this.name = chat.hasReply ? "afterReply" : (options.phase ?? "beforeReply");
    this.#earlier = earlier;
    this.#window = chat.window({ ...options, depth: options.depth ?? DEFAULT_DEPTH });
    this.table = new StatementTable({
      maxStatements,
      turn: start.number,
      timers: start.memory.timers,
      earlier: earlier?.table,
    });
    const sender = new BatchSender({ cache: services.cache, saves, deadlineMs, signal });
    this.queue = new StatementQueue(this.table, sender, () => this.target, threshold);
    this.variables = new PendingChanges(earlier?.variables ?? start.memory.variables);
    this.features = new PendingChanges(earlier?.features ?? start.memory.features);
  }

  get target(): BatchTarget {
    this.#target ??= toTarget({
      dispatcher: this.inputs.dispatcher,
      state: { kind: "chat", messages: this.#window },
      phase: this.name,
    });
    return this.#target;
  }

  window(depth?: number): WindowMessage[] {
    return depth === undefined ? [...this.#window] : this.chat.window({ ...this.inputs.options, depth });
  }

  /** A phase like this one as it began, whose answers, slots and writes go nowhere. */
  throwawayCopy(): TurnPhase {
    return new TurnPhase(this.inputs, this.chat, this.#earlier, false);
  }

  plan(templates: readonly (string | Template)[], origin: Origin): Planned {
    const { context, frozen, parse } = this.inputs;
    const sections = templates.map(parse);
    return { sections, statements: this.queue.plan(plan(sections, context, frozen), origin) };
  }

  /** Renders run in the order of their calls, so that variables do not depend on which answer came first. */
  async render(
    templates: readonly (string | Template)[],
    origin: Origin,
    options: RenderOptions = {},
  ): Promise<string[]> {
    const { sections, statements } = this.plan(templates, origin);
    const rendering = Promise.all([this.queue.sendAndWait(statements), this.#lastRender]).then(() =>
      this.#write(sections, options),
    );
    this.#lastRender = rendering.catch(() => {});
    return rendering;
  }

  /** An environment whose decisions are this phase's, and which pauses at one that is still open. */
  environment(variables: Variables): Environment<Statement> {
    return {
      variables,
      call: callHost,
      decide: (kind, text) => {
        const statement = this.table.find(kind, text);
        if (!statement?.used) return undefined;
        return this.queue.isOpen(statement) ? { wait: statement } : this.table.value(statement);
      },
    };
  }

  applyTo({ variables, timers, features }: TurnMemory): void {
    this.variables.applyTo(variables);
    this.features.applyTo(features);
    this.table.advance(timers);
  }

  async #write(sections: Planned["sections"], { dryRun, trace }: RenderOptions): Promise<string[]> {
    const { context, frozen } = this.inputs;
    // Kept apart until the end, so that a template past a limit writes nothing.
    const variables = new PendingChanges(this.variables);
    const texts: string[] = [];
    const environment = this.environment(variables);
    if (trace) environment.trace = (branch, taken) => trace(texts.length, branch, taken);
    const renderer = new Renderer(context, environment, frozen);
    let length = 0;
    for (const nodes of sections) {
      const steps = renderer.template(nodes);
      let step = steps.next();
      for (; !step.done; step = steps.next()) await this.queue.askNow([step.value]);
      length += step.value.length;
      checkRenderedLength(length);
      texts.push(step.value);
    }
    if (!dryRun) variables.applyTo(this.variables);
    return texts;
  }
}
