import type { Provider } from "../../client/chain";
import type { Phase } from "../../policy/deferring";
import type { ProviderSettings } from "../../provider/contract";
import type { AnswerTo } from "../../questions/answer";
import type { Question } from "../../questions/question";
import type { Character, Macro } from "../../template/context";
import type { Dialect, MediaGate } from "../../template/syntax";
import { optionError } from "../../validation/errors";
import type { WindowMessage } from "../../window/message";
import type { Chat } from "../../window/recent-messages";
import type { State } from "../../window/state";
import type { StatementReport } from "../report";
import type { Timer } from "../snapshot/timers";

/**
 * Features are bundled apart from the core, and CommonJS entries each hold their own copy of every class. So a
 * feature reaches into a turn through this key and this interface, and imports nothing else of `turn/` but types.
 */
export const TURN_ACCESS: unique symbol = Symbol.for("yeanay.turn");

/** A template, whose macros it uses, and who `{{char}}` is if not the responder. */
export type Written = readonly [text: string, dialect: Dialect | undefined, character?: Character];

/** The templates of a preset. Its values are rendered once, before the sections, which know them by name. */
export interface Prompt {
  readonly sections: readonly Written[];
  readonly values: ReadonlyMap<string, Written>;
  /** By lower-case name. The turn's own win. */
  readonly macros: ReadonlyMap<string, Macro>;
}

export interface PromptRenderer {
  /** Entries' contents, which know the prompt's values. */
  lore(entries: readonly Written[]): Promise<string[]>;
  sections(): Promise<string[]>;
}

/** How a feature's questions differ from the turn's own. */
export interface FeatureCall {
  /** Shown by `report()`, such as "agent:tracker". */
  readonly source: string;
  /** Default: the turn's. */
  readonly depth?: number;
  /** Sent in place of the turn's window; `depth` is then ignored. */
  readonly state?: State;
  /** Default: the turn's. */
  readonly provider?: Provider | string | null;
  /** Counted from now, in place of the provider's default. A deadline that the host gave the turn still holds. */
  readonly deadlineMs?: number;
  /** Default: the question's, else the turn's, else the provider's. It changes no other user's answer. */
  readonly threshold?: number;
}

/**
 * What a feature may do with a turn. Everything asked in one tick about one state, by any caller, travels in one
 * request, each distinct question once. Answers are cached and listed by `report()`. Only what takes a template
 * throws or rejects, and only past a limit, which holds for all the templates of one access together.
 */
export interface TurnAccess {
  /** The whole chat, hidden messages too, and after `afterReply()` the reply. It may be long: walk from the end. */
  readonly chat: Chat;
  /** How many messages lie before `chat`, where the host passes only the newest. */
  readonly scrolledOut: number;
  readonly phase: Phase;
  readonly char: string | undefined;
  readonly user: string | undefined;
  /** The host's own objects. A bare name has become `{ name }`. */
  readonly characters: readonly Character[];
  /** Who is about to reply, with their card. */
  readonly responder: Character;
  readonly generation: string;
  /** Rises by one with each new turn. A swipe, an edit of the newest message and `afterReply()` keep it. */
  readonly turnNumber: number;

  random(): number;
  hasMedia(media: MediaGate): boolean;
  /** A field of the responder's card, or "persona", as it was written. */
  cardText(field: string): string;
  /** The newest visible messages, oldest first. Default depth: the turn's. */
  window(depth?: number): WindowMessage[];
  /** Nothing when decisions are off. Throws for an id that is not registered. Default: the turn's provider. */
  settings(provider?: Provider | string | null): ProviderSettings | undefined;
  /** A statement as it is asked: macros filled in, whitespace collapsed. It writes no variable. */
  expand(statement: string, dialect?: Dialect): string;

  /** What an author wrote, as `reader` would see it. It asks nothing, so decisions take their default branches. */
  renderFor(reader: Character, text: string, dialect?: Dialect): string;
  /** Asks outside the statement budget. The text is sent as it is, so `expand` what an author wrote. */
  ask<Q extends Question>(questions: readonly Q[], call: FeatureCall): Promise<AnswerTo<Q>[]>;
  /**
   * Decides a yes/no statement, as its author wrote it, inside the budget and ranked after the prompt's. It shares
   * slot, answer and timers with the same statement in a template. Read `yes`; `status` and `reason` say why.
   */
  check(
    statement: string,
    source: string,
    options?: { media?: MediaGate; dialect?: Dialect },
  ): Promise<StatementReport>;
  /** Plans, asks and renders `content`. What it writes to variables is thrown away. */
  render(content: string, source: string, dialect?: Dialect): Promise<string>;
  /** Asks the statements of a prompt now, and gives what renders it. That may be called later, and writes variables. */
  prompt(prompt: Prompt): PromptRenderer;

  /** Those of lorebooks' entries, as they were before this turn: a swipe or an edit sees the same again. */
  readonly timers: ReadonlyMap<string, Timer>;
  /** For the snapshot to keep. `undefined` removes it. */
  setTimer(key: string, timer: Timer | undefined): void;
}

export function accessTurn(turn: unknown): TurnAccess {
  const access = (turn as { [TURN_ACCESS]?: TurnAccess } | null | undefined)?.[TURN_ACCESS];
  if (!access) throw optionError("turn", "expected a turn made by client.turn()");
  return access;
}
