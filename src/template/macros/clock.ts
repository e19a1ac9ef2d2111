import type { Dialect } from "../syntax";

/** The moment of a turn, and where and in what language it is read. */
export interface Clock {
  readonly now: Date;
  readonly timeZone: string | undefined;
  readonly locale: string;
}

/** The tokens of Moment.js that prompts use, longest first. Text in square brackets stays. */
const TOKEN = /\[([^\]]*)\]|YYYY|YY|M{1,4}|Do|DD?|d{3,4}|HH?|hh?|mm?|ss?|[AaZXx]|LTS?|L{1,4}/g;
const NAMED: Readonly<Record<string, Intl.DateTimeFormatOptions>> = {
  MMMM: { month: "long" },
  MMM: { month: "short" },
  dddd: { weekday: "long" },
  ddd: { weekday: "short" },
  LT: { timeStyle: "short" },
  LTS: { timeStyle: "medium" },
  L: { year: "numeric", month: "2-digit", day: "2-digit" },
  LL: { dateStyle: "long" },
  LLL: { dateStyle: "long", timeStyle: "short" },
  LLLL: { dateStyle: "full", timeStyle: "short" },
};
const SHARED = { weekday: "dddd", datetime: "YYYY-MM-DD[T]HH:mm:ssZ", isodate: "YYYY-MM-DD" };
const FORMATS: Record<Dialect, ReadonlyMap<string, string>> = {
  marinara: new Map(
    Object.entries({ ...SHARED, date: "YYYY-MM-DD", time: "HH:mm", isotime: SHARED.datetime }),
  ),
  sillytavern: new Map(Object.entries({ ...SHARED, date: "LL", time: "LT", isotime: "HH:mm" })),
};

// Making a format takes a hundred times as long as using one.
const formats = new Map<string, Intl.DateTimeFormat>();
const MAX_FORMATS = 64;

function formatOf(locale: string, options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  const key = JSON.stringify([locale, options]);
  if (formats.size >= MAX_FORMATS) formats.clear();
  const format = formats.get(key) ?? new Intl.DateTimeFormat(locale, options);
  formats.set(key, format);
  return format;
}

export function isFormat(locale: string, timeZone?: string): boolean {
  try {
    return Boolean(formatOf(locale, { timeZone }));
  } catch {
    return false;
  }
}

/** How a macro reads the clock, if it is one that does. */
export function clockMacro(
  key: string,
  args: readonly string[],
  dialect: Dialect,
): ((clock: Clock) => string) | undefined {
  if (key === "datetimeformat" && args.length > 0) return (clock) => formatted(args.join("::").trim(), clock);
  if (args.length > 0) return undefined;
  if (key === "timezone") return ({ timeZone }) => formatOf("en", { timeZone }).resolvedOptions().timeZone;
  const hours = /^time_utc([+-]\d{1,2})$/.exec(key)?.[1];
  if (hours)
    return ({ now, locale }) =>
      formatted("LT", { now: new Date(+now + Number(hours) * 3_600_000), timeZone: "UTC", locale });
  const format = FORMATS[dialect].get(key);
  return format === undefined ? undefined : (clock) => formatted(format, clock);
}

function formatted(format: string, { now, timeZone, locale }: Clock): string {
  const zone = formatOf("en", { timeZone, timeZoneName: "longOffset" }).format(now);
  const [offset = "+00:00", hours = "0", minutes = "0"] = /([+-]\d\d):(\d\d)/.exec(zone) ?? [];
  const wall = new Date(+now + (Number(hours) * 60 + Number(offset[0] + minutes)) * 60_000);
  const [day, hour] = [wall.getUTCDate(), wall.getUTCHours()];
  const numbers: Record<string, number> = {
    Y: wall.getUTCFullYear(),
    M: wall.getUTCMonth() + 1,
    D: day,
    H: hour,
    h: hour % 12 || 12,
    m: wall.getUTCMinutes(),
    s: wall.getUTCSeconds(),
    X: Math.floor(+now / 1000),
    x: +now,
  };
  const ordinal = (day % 10 < 4 && (day < 10 || day > 20) && ["th", "st", "nd", "rd"][day % 10]) || "th";
  const half = hour < 12 ? "am" : "pm";
  const words: Record<string, string> = { Z: offset, a: half, A: half.toUpperCase(), Do: day + ordinal };
  return format.replace(TOKEN, (token, literal?: string) => {
    const named = NAMED[token] && formatOf(locale, { ...NAMED[token], timeZone }).format(now);
    const digits = String(numbers[token[0] as string]).padStart(token.length, "0");
    return (
      literal ??
      named?.replaceAll("\u202f", " ") ??
      words[token] ??
      (token === "YY" ? digits.slice(-2) : digits)
    );
  });
}
