import { chatPromptStart } from "yeanay/internal";
import type { ChatMessage, State } from "yeanay/provider";
import type { ChatServer } from "./chat-server";

/** llama.cpp finishes a batch before it notices an abort, so this is the most that a question can wait behind. */
const PIECE_LENGTH = 600;
const REMEMBERED_CHATS = 16;

/** Reads coming windows into llama.cpp's prompt cache. The server then picks the slot that holds the longest match. */
export class PromptCache {
  readonly #server: ChatServer;
  /** The newest text read for each chat, oldest first. */
  #read: string[] = [];

  constructor(server: ChatServer) {
    this.#server = server;
  }

  async preRead(state: State, signal: AbortSignal): Promise<void> {
    const messages = chatPromptStart(state);
    const last = messages.at(-1) as ChatMessage;
    const text = last.content;
    if (this.#read.includes(text)) return;
    // Never from before what is cached, since a shorter prompt would make the server forget the rest.
    let end = Math.max(0, ...this.#read.map((earlier) => sharedLength(earlier, text)));
    do {
      end += PIECE_LENGTH;
      const content = text.slice(0, end).toWellFormed();
      await this.#server.send(
        { messages: [...messages.slice(0, -1), { ...last, content }], think: false, maxTokens: 1 },
        { signal },
      );
      this.#read = [...this.#read.filter((earlier) => !content.startsWith(earlier)), content].slice(
        -REMEMBERED_CHATS,
      );
    } while (end < text.length);
  }
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
