import type { YesNoQuestion } from "yeanay";
import { sigmoid } from "yeanay/internal";

/** Our models judge all of a claim, so what makes a statement false would turn it round. That is a claim of its own. */
export function claimsOfStatement({ text, criteria }: YesNoQuestion): string[] {
  const claim = criteria?.true ? `${text.replace(/\.$/, "")} (${criteria.true}).` : text;
  return criteria?.false ? [claim, criteria.false] : [claim];
}

/** From the log-odds of `claimsOfStatement()`. The second counts against the statement once it is likely. */
export function probabilityOfStatement([holds = Number.NaN, fails = 0]: readonly number[]): number {
  return sigmoid(holds - Math.max(0, fails));
}
