import * as z from "zod/mini";
import { callShape, type ProviderChoice } from "../client/options";
import type { Unanswered, YesNoAnswer } from "../questions/answer";
import type { Failure } from "../questions/reason";
import type { FeatureCall, TurnAccess } from "../turn/for-features/turn-access";
import { probabilitySchema } from "../validation/parse";

/** The options of a feature that may use another model than the chat's. */
export interface ModelOptions extends Pick<ProviderChoice, "provider"> {
  /** The probability, 0 to 1, at or above which it is yes. Default: the turn's, else the provider's. */
  threshold?: number;
}

export const modelShape = { provider: callShape.provider, threshold: z.optional(probabilitySchema) };
export const idSchema = z.union([z.string(), z.number()], "expected text or a number");

export function askStatements(
  turn: TurnAccess,
  statements: readonly string[],
  call: FeatureCall,
): Promise<YesNoAnswer[]> {
  return turn.ask(
    statements.map((text) => ({ kind: "yesNo", text: text.toWellFormed() }) as const),
    call,
  );
}

/** The answer to a statement that a feature could not send. */
export function notAsked(failure: Failure): Unanswered {
  return { status: "unanswered", yes: false, ...failure };
}

/** Why the first unanswered one of `answers` has no answer. */
export function firstFailure(answers: readonly (YesNoAnswer | undefined)[]): Failure | undefined {
  const failed = answers.find((answer) => answer?.status === "unanswered");
  return failed && { reason: failed.reason, message: failed.message };
}

/** Nothing for a template past a limit, which must not cost a feature its other items. */
export function orNothing(render: () => string): string | undefined {
  try {
    return render();
  } catch {
    return undefined;
  }
}
