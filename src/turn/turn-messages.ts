import type { AnyMessage } from "../window/message";
import type { Chat } from "../window/recent-messages";

/** A turn's messages, and its replies. It copies none of them, since the chat may be long. */
export class TurnMessages implements Chat {
  readonly #messages: readonly AnyMessage[];
  /** Hosts push the reply onto the array that they gave the turn. */
  readonly #given: number;
  readonly #replies: readonly AnyMessage[];

  constructor(messages: readonly AnyMessage[], given = messages.length, replies: readonly AnyMessage[] = []) {
    this.#messages = messages;
    this.#given = given;
    this.#replies = replies;
  }

  get length(): number {
    return Math.min(this.#given, this.#messages.length) + this.#replies.length;
  }

  get hasReply(): boolean {
    return this.#replies.length > 0;
  }

  at(index: number): AnyMessage | undefined {
    const given = this.length - this.#replies.length;
    return index < given ? this.#messages[index] : this.#replies[index - given];
  }

  withReply(reply: AnyMessage): TurnMessages {
    return new TurnMessages(this.#messages, this.#given, [...this.#replies, reply]);
  }
}
