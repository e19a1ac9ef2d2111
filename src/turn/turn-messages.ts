import { type Message, type MessageSelection, recentMessages, type WindowMessage } from "../window/message";

/** A turn's messages. It copies no more than it must, since the chat may be long. */
export class TurnMessages {
  readonly #messages: readonly Message[];
  /** Hosts push the reply onto the array that they gave the turn. */
  readonly #length: number;
  readonly #replies: readonly Message[];
  #all: readonly Message[] | undefined;

  constructor(messages: readonly Message[], length = messages.length, replies: readonly Message[] = []) {
    this.#messages = messages;
    this.#length = length;
    this.#replies = replies;
  }

  get hasReply(): boolean {
    return this.#replies.length > 0;
  }

  get all(): readonly Message[] {
    if (!this.hasReply && this.#messages.length === this.#length) return this.#messages;
    this.#all ??= this.#messages.slice(0, this.#length).concat(this.#replies);
    return this.#all;
  }

  withReply(reply: Message): TurnMessages {
    return new TurnMessages(this.#messages, this.#length, [...this.#replies, reply]);
  }

  window(selection: MessageSelection & { depth: number }): WindowMessage[] {
    // Growing steps, since any number of the newest messages may be hidden.
    for (let reach = 4 * selection.depth; ; reach *= 4) {
      const from = Math.max(0, this.#length - reach);
      const recent = recentMessages(
        this.#messages.slice(from, this.#length).concat(this.#replies),
        selection,
      );
      if (from === 0 || recent.length === selection.depth) return recent;
    }
  }
}
