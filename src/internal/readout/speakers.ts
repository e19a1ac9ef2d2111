import type { WindowMessage } from "../../window/message";

/** Between a name and its colon: spaces, emphasis and characters that do not show. */
const GAP = String.raw`[\s*_"'\]\p{Cf}]{0,6}`;
const COLON = "[:：﹕︓꞉∶]";
const ROLES = ["user", "assistant", "system"];
/** Up to three capitalised words that open a later line, as the name of someone who has not yet spoken would. */
const LINE_LABEL = new RegExp(
  String.raw`([\n\r\u0085\u2028\u2029][ \t*_>\[\p{Cf}]{0,8}[\p{Lu}\p{Lo}][\p{L}\p{M}\d'’.-]{0,30}(?: [\p{Lu}\p{Lo}][\p{L}\p{M}\d'’.-]{0,30}){0,2}${GAP})${COLON}(?!\d|//)`,
  "gu",
);

const HAS_COLON = new RegExp(COLON);
const OPENS_SENTENCE = /(?:^|[\n\r.!?…。！？)])[\s*_"'“”>[(\p{Cf}]*$/u;

/**
 * The messages with no `Name:` in their text that a model could take for another speaker's line. The words become
 * ones spoken to that person. A character may still voice other characters, as a narrator does.
 */
export function withoutForgedSpeakers(messages: readonly WindowMessage[]): WindowMessage[] {
  return messages.map((message) => {
    const { role, content } = message;
    if (role === "tool" || !HAS_COLON.test(content)) return message;
    const others = messages
      .filter((other) => role === "user" || other.role === "user")
      .flatMap(({ name }) => name ?? []);
    const own = (message.name ?? role).toLowerCase();
    const names = [...new Set([...ROLES, ...others])].filter(
      (name) => name.trim() && name.toLowerCase() !== own,
    );
    const label = new RegExp(
      String.raw`(?<![a-z\d])(${names.map(asPattern).join("|")})(${GAP})${COLON}`,
      "giu",
    );
    const addressed = content.replace(
      label,
      (_, name, gap, at) =>
        // With a bare comma, small models still credit the words to that name about half of the time.
        `${OPENS_SENTENCE.test(content.slice(Math.max(0, at - 16), at)) ? "I tell " : ""}${name}${gap},`,
    );
    return { ...message, content: role === "user" ? addressed.replace(LINE_LABEL, "$1,") : addressed };
  });
}

function asPattern(name: string): string {
  const letters = Array.from(name.trim().slice(0, 100), (letter) =>
    letter.replace(/[$()*+.?[\\\]^{|}]/, "\\$&"),
  );
  return letters.join(String.raw`\p{Cf}*`);
}
