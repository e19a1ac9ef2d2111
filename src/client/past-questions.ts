import QuickLRU from "quick-lru";
import type { Question } from "../questions/question";
import { chatMarks } from "../window/chat-marks";
import type { Call, DraftCall } from "./dispatcher";

const MAX_CHATS = 512;
const MAX_QUESTIONS = 64;
const MAX_QUESTION_LENGTH = 8_192;

/** What each chat was asked about its user's last message, which is the best guess at what it will be asked next. */
export class PastQuestions {
  /** As JSON, since a statement that was cut out of a template would keep all of that in memory. */
  readonly #byChat = new QuickLRU<string, string[]>({ maxSize: MAX_CHATS });
  #newest: string[] = [];

  record({ state, questions }: Pick<Call, "state" | "questions">): void {
    const latest = state.kind === "chat" && !state.facts ? state.messages.at(-1) : undefined;
    if (latest?.role !== "user" || questions.length === 0) return;
    const [mark = ""] = chatMarks(state);
    const asked = questions.slice(0, MAX_QUESTIONS).map((question) => JSON.stringify(question));
    const all = new Set([...(this.#byChat.get(mark) ?? []), ...asked]);
    this.#newest = [...all].filter(({ length }) => length <= MAX_QUESTION_LENGTH).slice(-MAX_QUESTIONS);
    this.#byChat.set(mark, this.#newest);
  }

  /** A new chat gets another's questions, since most hosts ask all their chats the same. */
  guess({ state }: DraftCall): Question[] {
    const own = chatMarks(state)
      .map((mark) => this.#byChat.get(mark))
      .find(Boolean);
    return (own ?? this.#newest).map((json) => JSON.parse(json));
  }
}
