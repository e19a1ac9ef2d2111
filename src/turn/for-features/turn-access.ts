import type { Provider } from "../../client/chain";
import type { Phase } from "../../policy/deferring";
import type { ProviderSettings } from "../../provider/contract";
import type { AnswerTo } from "../../questions/answer";
import type { Question } from "../../questions/question";
import type { Character } from "../../template/context";
import { optionError } from "../../validation/errors";
import type { Message, WindowMessage } from "../../window/message";
import type { Json, State } from "../../window/state";
import type { StatementReport } from "../report";

/**
 * Features are bundled apart from the core, and CommonJS entries each hold their own copy of every class. So a
 * feature reaches into a turn through this key and this interface, and imports nothing else of `turn/` but types.
 */
export const TURN_ACCESS: unique symbol = Symbol.for("yeanay.turn");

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
 * request, each distinct question once. Answers are cached and listed by `report()`. Only `expand`, `check`
 * and `render` throw or reject, and only for a template past a limit.
 */
export interface TurnAccess {
  /** The whole chat, hidden messages too, and after `afterReply()` the reply. It may be long: walk from the end. */
  readonly messages: readonly Message[];
  readonly phase: Phase;
  readonly char: string | undefined;
  readonly user: string | undefined;
  /** The host's own objects. A bare name has become `{ name }`. */
  readonly characters: readonly Character[];
  /** Rises by one with each new turn. A swipe, an edit of the newest message and `afterReply()` keep it. */
  readonly turnNumber: number;

  /** The newest visible messages, oldest first. Default depth: the turn's. */
  window(depth?: number): WindowMessage[];
  /** Nothing when decisions are off. Throws for an id that is not registered. Default: the turn's provider. */
  settings(provider?: Provider | string | null): ProviderSettings | undefined;
  /** A statement as it is asked: macros filled in, whitespace collapsed. It writes no variable. */
  expand(statement: string): string;

  /** Asks outside the statement budget. The text is sent as it is, so `expand` what an author wrote. */
  ask<Q extends Question>(questions: readonly Q[], call: FeatureCall): Promise<AnswerTo<Q>[]>;
  /**
   * Decides a yes/no statement, as its author wrote it, inside the budget and ranked after the prompt's. It shares
   * slot, answer and timers with the same statement in a template. Read `yes`; `status` and `reason` say why.
   */
  check(statement: string, source: string): Promise<StatementReport>;
  /** Plans, asks and renders `content`. What it writes to variables is thrown away. */
  render(content: string, source: string): Promise<string>;

  /**
   * What a feature kept under `name`, as it was before this turn: a swipe or an edit sees the same value again.
   * It comes from the host's storage, so check its shape.
   */
  remembered(name: string): Json | undefined;
  /**
   * Sets what the snapshot keeps under `name`; `undefined` removes it. `update` is given the latest value, this
   * turn's earlier updates included. An untouched value is carried over, so store turn numbers and drop old ones.
   */
  remember(name: string, update: (latest: Json | undefined) => Json | undefined): void;
}

export function accessTurn(turn: unknown): TurnAccess {
  const access = (turn as { [TURN_ACCESS]?: TurnAccess } | null | undefined)?.[TURN_ACCESS];
  if (!access) throw optionError("turn", "expected a turn made by client.turn()");
  return access;
}
