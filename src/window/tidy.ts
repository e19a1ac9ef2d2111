const VISIBLE = /[^\s\p{Default_Ignorable_Code_Point}\u0085\u2800]/u;
/** Longer than any indentation, so that ordinary text is sent as it was written. */
const LONG_BLANK = /[\s\p{Default_Ignorable_Code_Point}\u0085\u2800]{32,}/gu;
/** Unicode's stream-safe limit. Normalising a longer stack of accents takes quadratic time. */
const STACKED_MARKS = /(\p{M}{30})\p{M}+/gu;
/** Far quicker than the two above, and true wherever either can match. */
const WORTH_A_LOOK = /[^!-~]{31}/;

export function hasText(text: string): boolean {
  return VISIBLE.test(text);
}

export function withoutStackedMarks(text: string): string {
  return WORTH_A_LOOK.test(text) ? text.replace(STACKED_MARKS, "$1") : text;
}

/** Without padding that would use up the window, or a lone surrogate, over which servers refuse a whole request. */
export function tidy(text: string): string {
  const whole = text.toWellFormed();
  if (!WORTH_A_LOOK.test(whole)) return whole;
  return withoutStackedMarks(whole).replace(LONG_BLANK, (blank) => (blank.includes("\n") ? "\n" : " "));
}
