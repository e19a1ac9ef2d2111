const DOUBLE = '"\u201C\u201D\u201E\u201F';
const SINGLE = "'\u2018\u2019\u201A\u201B";

/** The family of quotes that the character at `at` belongs to. */
export function quoteFamily(source: string, at: number): string | undefined {
  const character = source[at] ?? " ";
  if (DOUBLE.includes(character)) return DOUBLE;
  return SINGLE.includes(character) ? SINGLE : undefined;
}

/** Whether a quote opens at `at`. The apostrophes of `Mira's` and `{{char}}'s` open none. */
export function opensQuote(source: string, at: number): boolean {
  const family = quoteFamily(source, at);
  if (family !== SINGLE) return family !== undefined;
  const before = source.slice(Math.max(0, at - 9), at);
  return !/([\p{L}\p{N}}]|>>)$/u.test(before) || /[\s#](if|contains|includes)$/i.test(before);
}

/** The index of the quote that closes the one at `at`, or -1. */
export function closingQuote(source: string, at: number): number {
  const family = quoteFamily(source, at) ?? "";
  for (let index = at + 1; index < source.length; index++) {
    const character = source[index] as string;
    if (character === "\\") index++;
    else if (family.includes(character)) return index;
  }
  return -1;
}

export function unescapeQuoted(text: string): string {
  return text.replace(/\\([\\n"'\u2018-\u201F])/g, (_, escaped: string) =>
    escaped === "n" ? "\n" : escaped,
  );
}
