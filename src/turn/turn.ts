import type { Problem } from "../client/events";
import { isTemplate, type Template } from "../template/compile";
import { optionError } from "../validation/errors";
import { isFields } from "../validation/is-object";
import type { AnyMessage } from "../window/message";
import { readMessage, textIn } from "../window/read-message";
import { PROMPT } from "./asking/statement";
import { createAccess } from "./for-features/create-access";
import { TURN_ACCESS, type TurnAccess } from "./for-features/turn-access";
import { type Plan, toPlan } from "./plan";
import type { StatementReport } from "./report";
import type { Snapshot } from "./snapshot/format";
import { copyOf, type TurnMemory } from "./snapshot/memory";
import { toSnapshot } from "./snapshot/snapshot";
import { runTrial, type Trial } from "./trial";
import { TurnPhase } from "./turn-phase";

/** A template's text, or what `compile()` made of it. */
export type TemplateInput = string | Template;

/** One turn of a chat. Calls started in the same tick travel together, and share one statement budget. */
export interface Turn {
  /**
   * Asks the statements that can matter, and gives the text. Trouble with the model gives the default branches;
   * only a template past a limit rejects.
   */
  render(template: TemplateInput): Promise<string>;
  render(sections: readonly TemplateInput[]): Promise<string[]>;
  /** Gives the statements their slots, and sends nothing: they go with the next batch. */
  plan(template: TemplateInput | readonly TemplateInput[]): Plan;
  /** Lists what rendering this alone would ask. It asks nothing and takes no slot. */
  preview(template: TemplateInput | readonly TemplateInput[]): StatementReport[];
  /** Renders this alone, and tells why each branch did or did not appear. It saves no answer, timer or variable. */
  trial(template: TemplateInput): Promise<Trial>;
  trial(sections: readonly TemplateInput[]): Promise<Trial<string[]>>;
  /** The same turn, seeing the reply, with a fresh budget and deadline. Another reply replaces it, as a swipe does. */
  afterReply(reply: string | AnyMessage): Turn;
  /** Each statement so far, before and after the reply. */
  report(): StatementReport[];
  /** Timers and variables as they stand, what happened after the reply included. Hand it to the next turn. */
  snapshot(): Snapshot;
  /** The variables as templates have left them so far, the snapshot's and those that were passed included. */
  variables(): Record<string, string>;
  /** What the turn could not use or keep, such as a damaged snapshot. `snapshot()` may add to it. */
  problems(): Problem[];
}

type Sections = TemplateInput | readonly TemplateInput[];

export class ChatTurn implements Turn {
  readonly #phase: TurnPhase;
  readonly #earlier: ChatTurn | undefined;
  /** By the text of the reply, the latest last. */
  readonly #swipes = new Map<string, ChatTurn>();

  constructor(phase: TurnPhase, earlier?: ChatTurn) {
    this.#phase = phase;
    this.#earlier = earlier;
  }

  get [TURN_ACCESS](): TurnAccess {
    return createAccess(this.#phase);
  }

  render(template: TemplateInput): Promise<string>;
  render(sections: readonly TemplateInput[]): Promise<string[]>;
  render(input: Sections): Promise<string | string[]> {
    const templates = toSections(input);
    return this.#phase
      .render(() => this.#phase.parse(templates), PROMPT)
      .then((texts) => shapedLike(input, texts));
  }

  plan(input: Sections): Plan {
    return toPlan(this.#phase, this.#phase.plan(this.#phase.parse(toSections(input)), PROMPT));
  }

  preview(input: Sections): StatementReport[] {
    const copy = this.#phase.throwawayCopy();
    copy.plan(copy.parse(toSections(input)), PROMPT);
    return copy.queue.report();
  }

  trial(template: TemplateInput): Promise<Trial>;
  trial(sections: readonly TemplateInput[]): Promise<Trial<string[]>>;
  trial(input: Sections): Promise<Trial<string | string[]>> {
    const running = runTrial(this.#phase.throwawayCopy(), toSections(input), PROMPT);
    return running.then((trial) => ({ ...trial, text: shapedLike(input, trial.text) }));
  }

  afterReply(reply: string | AnyMessage): Turn {
    const { inputs, chat } = this.#phase;
    const message = toMessage(reply);
    const phase = new TurnPhase(inputs, chat.withReply(message), this.#phase);
    const text = textIn(readMessage(message, "reply").pieces());
    const latest = this.#next;
    if (latest && JSON.stringify(latest.#phase.window()) === JSON.stringify(phase.window())) return latest;
    const turn = new ChatTurn(phase, this);
    this.#swipes.delete(text);
    this.#swipes.set(text, turn);
    return turn;
  }

  get #next(): ChatTurn | undefined {
    return [...this.#swipes.values()].at(-1);
  }

  report(): StatementReport[] {
    return this.#phases().flatMap(({ queue }) => queue.report());
  }

  snapshot(): Snapshot {
    const { start, assigned, report, context } = this.#phase.inputs;
    const [first, replied] = this.#turns() as [ChatTurn, ChatTurn?];
    const end = {
      isContinue: context.generation === "continue",
      isAssigned: (name: string) => assigned.has(name),
    };
    const before = copyOf(start.reply?.memory ?? start.memory);
    if (start.reply) {
      const replies = [{ text: start.reply.text, memory: afterPhases(before, this.#phases()) }];
      return toSnapshot(start, { beforeReply: before, replies, ...end }, report);
    }
    const beforeReply = afterPhases(before, [first.#phase]);
    const swipes = [...first.#swipes].sort(([, a], [, b]) => Number(a === replied) - Number(b === replied));
    const replies = swipes.map(([text, swipe]) => ({
      text,
      memory: afterPhases(beforeReply, (swipe === replied ? this : swipe).#phases().slice(1)),
    }));
    return toSnapshot(start, { beforeReply, replies, ...end }, report);
  }

  variables(): Record<string, string> {
    const { start, options } = this.#phase.inputs;
    const phases = this.#phases();
    const { variables } = afterPhases(start.reply?.memory ?? start.memory, phases);
    const names = [...variables.keys(), ...Object.keys(options.variables ?? {})];
    const values = names.map((name) => [name, phases.at(-1)?.variables.get(name)]);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }

  problems(): Problem[] {
    return [...this.#phase.inputs.problems];
  }

  /** The turns that led to this one, itself, and the latest that followed. */
  #turns(): ChatTurn[] {
    const turns: ChatTurn[] = [];
    for (let turn = this.#earlier; turn; turn = turn.#earlier) turns.unshift(turn);
    for (let turn: ChatTurn | undefined = this; turn; turn = turn.#next) turns.push(turn);
    return turns;
  }

  #phases(): TurnPhase[] {
    return this.#turns().map((turn) => turn.#phase);
  }
}

function afterPhases(before: TurnMemory, phases: readonly TurnPhase[]): TurnMemory {
  const memory = copyOf(before);
  for (const phase of phases) phase.applyTo(memory);
  return memory;
}

function toSections(input: Sections): readonly TemplateInput[] {
  const sections: readonly unknown[] = Array.isArray(input) ? input : [input];
  const wrong = sections.findIndex((section) => typeof section !== "string" && !isTemplate(section));
  if (wrong < 0) return sections as readonly TemplateInput[];
  throw optionError(
    Array.isArray(input) ? `template[${wrong}]` : "template",
    "expected a string, or what compile() returned",
  );
}

function shapedLike(input: Sections, texts: string[]): string | string[] {
  return Array.isArray(input) ? texts : (texts[0] as string);
}

function toMessage(reply: string | AnyMessage): AnyMessage {
  if (typeof reply === "string") return { role: "assistant", content: reply };
  if (!isFields(reply)) throw optionError("reply", "expected the reply's text, or a message");
  const message = reply.role || reply.type ? reply : { ...reply, role: "assistant" };
  readMessage(message, "reply").pieces();
  return message;
}
