import type { ChatFacts } from "../template/context";
import { MAX_DEPTH } from "../window/message";
import { readMessageOrSkip } from "../window/read-message";
import type { Chat } from "../window/recent-messages";
import { hasText } from "../window/tidy";
import type { ChatText } from "./chat-text";

type Read = NonNullable<ReturnType<typeof readMessageOrSkip>>;

/** What macros and modifiers may know of a chat. Each fact is found once, when it is first wanted. */
export function chatFacts(chat: Chat, chatText: ChatText): ChatFacts {
  const { length } = chat;
  const texts = new Map<string | undefined, string>();
  let kinds: string[][] | undefined;

  function* visible(): Generator<Read> {
    for (let index = length - 1; index >= Math.max(0, length - MAX_DEPTH); index--) {
      const message = readMessageOrSkip(chat.at(index));
      if (message && !message.hidden && message.role !== "system" && message.role !== "tool") yield message;
    }
  }

  function findNewest(role: string | undefined): string {
    for (const { text, role: own } of visible())
      if (own === (role ?? own) && hasText(text)) return text.toWellFormed();
    return "";
  }

  return {
    length,
    newest(role) {
      if (!texts.has(role)) texts.set(role, findNewest(role));
      return chatText.read(texts.get(role) as string);
    },
    has({ within, pictures, clips }) {
      kinds ??= Array.from(visible(), ({ pieces }) =>
        pieces().flatMap((piece) => (typeof piece === "string" ? [] : piece.kind)),
      );
      const wanted = [(pictures || !clips) && "picture", (clips || !pictures) && "clip"];
      return kinds.slice(0, within).some((ofMessage) => ofMessage.some((kind) => wanted.includes(kind)));
    },
  };
}
