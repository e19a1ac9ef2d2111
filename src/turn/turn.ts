import { isTemplate, type Template } from "../template/compile";
import { optionError } from "../validation/errors";
import type { Message } from "../window/message";
import type { Origin } from "./asking/statement";
import { createAccess } from "./for-features/create-access";
import { TURN_ACCESS, type TurnAccess } from "./for-features/turn-access";
import { type Plan, toPlan } from "./plan";
import type { StatementReport } from "./report";
import { type Snapshot, toSnapshot } from "./snapshot/snapshot";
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
  afterReply(reply: string | Message): Turn;
  /** Each statement so far, before and after the reply. */
  report(): StatementReport[];
  /** Timers and variables as they stand, what happened after the reply included. Hand it to the next turn. */
  snapshot(): Snapshot;
}

type Sections = TemplateInput | readonly TemplateInput[];

const PROMPT: Origin = { source: "prompt", tier: "prompt" };

export class ChatTurn implements Turn {
  readonly #phase: TurnPhase;
  readonly #earlier: ChatTurn | undefined;
  #next: { readonly reply: string; readonly turn: ChatTurn } | undefined;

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
    return this.#phase.render(toSections(input), PROMPT).then((texts) => shapedLike(input, texts));
  }

  plan(input: Sections): Plan {
    return toPlan(this.#phase, this.#phase.plan(toSections(input), PROMPT).statements);
  }

  preview(input: Sections): StatementReport[] {
    const copy = this.#phase.throwawayCopy();
    copy.plan(toSections(input), PROMPT);
    return copy.queue.report();
  }

  trial(template: TemplateInput): Promise<Trial>;
  trial(sections: readonly TemplateInput[]): Promise<Trial<string[]>>;
  trial(input: Sections): Promise<Trial<string | string[]>> {
    const running = runTrial(this.#phase.throwawayCopy(), toSections(input), PROMPT);
    return running.then((trial) => ({ ...trial, text: shapedLike(input, trial.text) }));
  }

  afterReply(reply: string | Message): Turn {
    const { inputs, chat } = this.#phase;
    const message = toMessage(reply);
    const phase = new TurnPhase(inputs, chat.withReply(message), this.#phase);
    const key = JSON.stringify(phase.window());
    if (this.#next?.reply !== key) this.#next = { reply: key, turn: new ChatTurn(phase, this) };
    return this.#next.turn;
  }

  report(): StatementReport[] {
    return this.#phases().flatMap(({ queue }) => queue.report());
  }

  snapshot(): Snapshot {
    const { start } = this.#phase.inputs;
    const { variables, timers, features } = start.memory;
    const memory = { variables: new Map(variables), timers: new Map(timers), features: new Map(features) };
    for (const phase of this.#phases()) phase.applyTo(memory);
    return toSnapshot(start, memory);
  }

  /** The phases that led to this one, itself, and the latest that followed. */
  #phases(): TurnPhase[] {
    const phases: TurnPhase[] = [];
    for (let turn = this.#earlier; turn; turn = turn.#earlier) phases.unshift(turn.#phase);
    for (let turn: ChatTurn | undefined = this; turn; turn = turn.#next?.turn) phases.push(turn.#phase);
    return phases;
  }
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

function toMessage(reply: string | Message): Message {
  if (typeof reply === "string") return { role: "assistant", content: reply };
  if (typeof reply !== "object" || !reply || !("content" in reply || "parts" in reply))
    throw optionError("reply", "expected the reply's text, or a message");
  return { ...reply, role: reply.role ?? "assistant" };
}
