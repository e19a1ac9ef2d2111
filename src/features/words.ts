/** A letter or digit of a script that puts spaces between its words. The marks that end an emoji are none. */
const LETTER = String.raw`(?![\ufe0f\u20e3])(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}\p{sc=Javanese}\p{sc=Balinese}\p{sc=Yi}](?<!\p{sc=Inherited}))[\p{L}\p{M}\p{N}]`;
const NOT_HANGUL = String.raw`(?!\p{sc=Hangul})${LETTER}`;
// An underscore joins two words, but around one it is emphasis. Korean writes its particles on to the end of a word.
const STARTS_INSIDE = new RegExp(
  String.raw`(?<=${NOT_HANGUL}_?)${NOT_HANGUL}|(?<=\p{sc=Hangul})\p{sc=Hangul}`,
  "uy",
);
const ENDS_INSIDE = new RegExp(`(?<=${NOT_HANGUL})_?${NOT_HANGUL}`, "uy");
/** Arabic and Hebrew write "and", "the" and their short prepositions on to the front of a word. */
const AFTER_PREFIX = /(?<=(?<![\p{L}\p{M}])(?:[وف]?[بكل]?(?:ال|ل)?|[ובכלמשה]{1,3}))/uy;
/** They also write "his", "our" and the like on to its end. */
const BEFORE_SUFFIX = /(?:ي|ك|ه|ها|نا|كم|كن|كما|هم|هن|هما|י|ך|ו|ה|נו|כם|כן|ם|ן)(?![\p{L}\p{M}])/uy;
const INSIDE_ASCII = { start: /(?<=[a-z\d]_?)/iy, end: /_?[a-z\d]/iy };

export type WordTest = (text: string, start: number, end: number) => boolean;

function isAt(pattern: RegExp, text: string, index: number): boolean {
  pattern.lastIndex = index;
  return pattern.test(text);
}

/** Whether no word runs on over either end of this stretch. */
export const isWholeWord: WordTest = (text, start, end) =>
  (!isAt(ENDS_INSIDE, text, end) || isAt(BEFORE_SUFFIX, text, end)) &&
  (!isAt(STARTS_INSIDE, text, start) || isAt(AFTER_PREFIX, text, start));

/** SillyTavern's rule, under which a word of any other script matches all its inflections. */
export const isWholeAsciiWord: WordTest = (text, start, end) =>
  !isAt(INSIDE_ASCII.start, text, start) && !isAt(INSIDE_ASCII.end, text, end);
