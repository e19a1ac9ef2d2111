import QuickLRU from "quick-lru";
import type { Question } from "../questions/question";
import type { ChatState, State } from "../window/state";

const MAX_CHATS = 512;
const MAX_QUESTIONS = 64;
/** Enough of a message to tell chats apart. A mix-up costs only a wasted guess. */
const KEY_LENGTH = 200;

/** What each chat was asked about its user's last message, which is the best guess at what it will be asked next. */
export class PastQuestions {
  readonly #byMessage = new QuickLRU<string, Map<string, Question>>({ maxSize: MAX_CHATS });
  #newest = new Map<string, Question>();

  record(state: State, questions: readonly Question[]): void {
    const latest = state.kind === "chat" && !state.facts ? state.messages.at(-1) : undefined;
    if (latest?.role !== "user" || questions.length === 0) return;
    const key = latest.content.slice(0, KEY_LENGTH);
    const asked = this.#byMessage.get(key) ?? new Map<string, Question>();
    for (const question of questions.slice(0, MAX_QUESTIONS)) asked.set(JSON.stringify(question), question);
    this.#newest = new Map([...asked].slice(-MAX_QUESTIONS));
    this.#byMessage.set(key, this.#newest);
  }

  /** `state` ends with a draft. A new chat gets another's questions, since most hosts ask all their chats the same. */
  guess({ messages }: ChatState): Question[] {
    const previous = messages.slice(0, -1).findLast(({ role }) => role === "user");
    const own = previous && this.#byMessage.get(previous.content.slice(0, KEY_LENGTH));
    return [...(own ?? this.#newest).values()];
  }
}
