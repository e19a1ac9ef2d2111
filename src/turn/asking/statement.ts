import { shortDigest } from "../../hashing/short-digest";
import { MAX_OUTCOMES } from "../../questions/builders";
import { type ChoiceOption, NONE_OF_THESE, type Question } from "../../questions/question";
import type { Place } from "../../template/diagnostic";
import type { Use } from "../../template/plan";
import { type Modifiers, mergeModifiers, PRIORITY, type StatementKind } from "../../template/syntax";
import type { FoundAnswer } from "../report";
import { hasTimers } from "../snapshot/timers";

/** Who wants a statement. The prompt spends the budget before lorebooks do. */
export interface Origin {
  readonly source: string;
  readonly tier: "prompt" | "lore";
}

export const PROMPT: Origin = { source: "prompt", tier: "prompt" };

/** All the uses of one statement in a turn, and how far its asking has come. */
export class Statement {
  readonly kind: StatementKind;
  readonly text: string;
  readonly source: string;
  readonly place: Place | undefined;
  readonly timerKey: string;
  /** Its timers, merged. */
  modifiers: Modifiers = {};
  priority: number = PRIORITY.low;
  /** False while it is only some other statement's `until` or `while`. */
  used = false;
  /** Whether rendering is sure to reach it. */
  certain = false;
  /** Undefined until slots are next given out. */
  withinBudget: boolean | undefined;
  /** Set once it is sent, and cleared if a choice then gains an option. */
  asking: Promise<void> | undefined;
  result: FoundAnswer | undefined;
  hasTooManyOptions = false;
  /** Whether every use of it wants a picture or a clip that the chat does not have. */
  lacksMedia = false;
  /** By lower-case name. */
  #options = new Map<string, ChoiceOption>();

  constructor({ kind, statement, place }: Pick<Use, "kind" | "statement" | "place">, source: string) {
    this.kind = kind;
    this.text = statement;
    this.source = source;
    this.place = place;
    this.timerKey = shortDigest(kind + statement);
  }

  /** False for a choice with nothing to choose from. */
  get askable(): boolean {
    return this.kind === "yesNo" || this.#listed() > 0;
  }

  add({ modifiers, option, nested, lacksMedia = false }: Use): void {
    this.lacksMedia = lacksMedia && (this.lacksMedia || !this.used);
    this.used = true;
    this.certain ||= !nested;
    this.priority = Math.max(this.priority, modifiers.priority ?? PRIORITY.medium);
    if (hasTimers(modifiers)) this.modifiers = mergeModifiers(this.modifiers, modifiers);
    if (option) this.#offer(option);
  }

  /** Takes over what the same statement was given before the reply. */
  inherit(earlier: Statement): void {
    this.modifiers = earlier.modifiers;
    this.#options = new Map(earlier.#options);
  }

  question(threshold?: number): Question {
    const { kind, text } = this;
    if (kind === "yesNo") return threshold === undefined ? { kind, text } : { kind, text, threshold };
    const none = this.#options.get(NONE_OF_THESE);
    const listed = [...this.#options.values()].filter((option) => option !== none);
    return { kind, text, options: [...listed, { ...none, name: NONE_OF_THESE }] };
  }

  #listed(): number {
    return this.#options.size - Number(this.#options.has(NONE_OF_THESE));
  }

  #offer(option: ChoiceOption): void {
    const key = option.name.toLowerCase();
    const first = this.#options.get(key);
    if (!first && key !== NONE_OF_THESE) {
      this.hasTooManyOptions = this.#listed() >= MAX_OUTCOMES - 1;
      if (this.hasTooManyOptions) return;
      // The model never had this option to pick.
      this.asking = undefined;
      this.result = undefined;
    }
    this.#options.set(key, { ...option, ...first });
  }
}
