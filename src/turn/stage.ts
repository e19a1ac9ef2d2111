import type { Phase } from "../client/route";
import type { Template } from "../template/compile";
import { callHost, type Environment, type Variables } from "../template/environment";
import { checkRenderedLength } from "../template/limits";
import { plan } from "../template/plan";
import { Renderer } from "../template/render";
import type { Branch, Node } from "../template/syntax";
import { DEFAULT_DEPTH, type WindowMessage } from "../window/message";
import type { Json } from "../window/state";
import { Asker } from "./asker";
import { Batcher, type Target, toTarget } from "./batcher";
import type { Chat } from "./chat";
import { Ledger } from "./ledger";
import { DEFAULT_MAX_STATEMENTS } from "./options";
import { Overlay } from "./overlay";
import type { Setting } from "./setting";
import type { Memory } from "./snapshot";
import type { Origin, Statement } from "./statement";

interface Planned {
  readonly sections: readonly (readonly Node[])[];
  readonly statements: readonly Statement[];
}

interface RenderOptions {
  readonly dryRun?: boolean;
  trace?(section: number, branch: Branch, taken: boolean): void;
}

/** One side of a turn, before or after the reply: a window, a budget, a deadline and what was written. */
export class Stage {
  readonly setting: Setting;
  readonly chat: Chat;
  readonly phase: Phase;
  readonly ledger: Ledger;
  readonly asker: Asker;
  readonly variables: Overlay<string>;
  readonly features: Overlay<Json>;
  readonly #earlier: Stage | undefined;
  readonly #window: WindowMessage[];
  #target: Target | undefined;
  #lastRender: Promise<unknown> = Promise.resolve();

  constructor(setting: Setting, chat: Chat, earlier?: Stage, saves = true) {
    const { options, start, services } = setting;
    const { maxStatements = DEFAULT_MAX_STATEMENTS, deadlineMs, signal, threshold } = options;
    this.setting = setting;
    this.chat = chat;
    this.phase = chat.hasReply ? "afterReply" : (options.phase ?? "beforeReply");
    this.#earlier = earlier;
    this.#window = chat.window({ ...options, depth: options.depth ?? DEFAULT_DEPTH });
    this.ledger = new Ledger({
      maxStatements,
      turn: start.number,
      timers: start.memory.timers,
      earlier: earlier?.ledger,
    });
    const batcher = new Batcher({ cache: services.cache, saves, deadlineMs, signal });
    this.asker = new Asker(this.ledger, batcher, () => this.target, threshold);
    this.variables = new Overlay(earlier?.variables ?? start.memory.variables);
    this.features = new Overlay(earlier?.features ?? start.memory.features);
  }

  get target(): Target {
    this.#target ??= toTarget(this.setting.services.cache, {
      route: this.setting.route,
      state: { kind: "chat", messages: this.#window },
      phase: this.phase,
    });
    return this.#target;
  }

  window(depth?: number): WindowMessage[] {
    return depth === undefined ? [...this.#window] : this.chat.window({ ...this.setting.options, depth });
  }

  /** A stage like this one as it began, whose answers, slots and writes go nowhere. */
  scratch(): Stage {
    return new Stage(this.setting, this.chat, this.#earlier, false);
  }

  plan(templates: readonly (string | Template)[], origin: Origin): Planned {
    const { context, frozen, parse } = this.setting;
    const sections = templates.map(parse);
    return { sections, statements: this.asker.plan(plan(sections, context, frozen), origin) };
  }

  /** Renders run in the order of their calls, so that variables do not depend on which answer came first. */
  async render(
    templates: readonly (string | Template)[],
    origin: Origin,
    options: RenderOptions = {},
  ): Promise<string[]> {
    const { sections, statements } = this.plan(templates, origin);
    const rendering = Promise.all([this.asker.settle(statements), this.#lastRender]).then(() =>
      this.#write(sections, options),
    );
    this.#lastRender = rendering.catch(() => {});
    return rendering;
  }

  /** An environment whose decisions are this stage's, and which pauses at one that is still open. */
  environment(variables: Variables): Environment<Statement> {
    return {
      variables,
      call: callHost,
      decide: (kind, text) => {
        const statement = this.ledger.find(kind, text);
        if (!statement?.used) return undefined;
        return this.asker.isOpen(statement) ? { wait: statement } : this.ledger.value(statement);
      },
    };
  }

  applyTo({ variables, timers, features }: Memory): void {
    this.variables.applyTo(variables);
    this.features.applyTo(features);
    this.ledger.advance(timers);
  }

  async #write(sections: Planned["sections"], { dryRun, trace }: RenderOptions): Promise<string[]> {
    const { context, frozen } = this.setting;
    // Kept apart until the end, so that a template past a limit writes nothing.
    const variables = new Overlay(this.variables);
    const texts: string[] = [];
    const environment = this.environment(variables);
    if (trace) environment.trace = (branch, taken) => trace(texts.length, branch, taken);
    const renderer = new Renderer(context, environment, frozen);
    let length = 0;
    for (const nodes of sections) {
      const steps = renderer.template(nodes);
      let step = steps.next();
      for (; !step.done; step = steps.next()) await this.asker.demand([step.value]);
      length += step.value.length;
      checkRenderedLength(length);
      texts.push(step.value);
    }
    if (!dryRun) variables.applyTo(this.variables);
    return texts;
  }
}
