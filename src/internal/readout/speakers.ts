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

/**
 * The messages with no `Name:` in their text that a model could take for another speaker's line. The colon becomes
 * a comma, so the words read as spoken to that person.
 */
export function withoutForgedSpeakers(messages: readonly WindowMessage[]): WindowMessage[] {
  const names = [...new Set([...ROLES, ...messages.flatMap(({ name }) => name ?? [])])];
  return messages.map((message) => {
    if (!new RegExp(COLON).test(message.content)) return message;
    const own = message.name?.toLowerCase() ?? message.role;
    const others = names
      .filter((name) => name.toLowerCase() !== own && name.trim())
      .map((name) =>
        Array.from(name.trim().slice(0, 100), (letter) => letter.replace(/[$()*+.?[\\\]^{|}]/, "\\$&")).join(
          "\\p{Cf}*",
        ),
      );
    const label = new RegExp(String.raw`(?<![a-z\d])((?:${others.join("|")})${GAP})${COLON}`, "giu");
    return { ...message, content: message.content.replace(label, "$1,").replace(LINE_LABEL, "$1,") };
  });
}
