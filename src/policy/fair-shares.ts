import QuickLRU from "quick-lru";

const MAX_CHATS = 10_000;
/** The most statements' worth that a chat is owed for having had less than the others. */
const MAX_CREDIT = 256;

/** One call's claim on the provider. */
export interface Claim {
  /** The lowest goes first. */
  readonly rank: number;
  /** Ends it. The chat is charged only for the statements that were sent. */
  close(sent: number): void;
}

interface Account {
  /** In statements, on the scale of `#share`. */
  used: number;
  openClaims: number;
}

/** Weighted fair queueing among chats: a call ranks by how much its chat will have had once it is done. */
export class FairShares {
  readonly #accounts = new QuickLRU<string, Account>({ maxSize: MAX_CHATS });
  /** What each waiting chat would have had so far, were every statement shared out evenly. */
  #share = 0;
  #waitingChats = 0;

  /** `marks` are from `chatMarks()`. In overload, a chat that keeps being refused moves to the front. */
  claim(marks: readonly string[], statements: number, isOverloaded: boolean): Claim {
    const [newest = ""] = marks;
    // A copy of an earlier window's account, since many chats begin with the same messages.
    const used = marks.map((mark) => this.#accounts.peek(mark)?.used).find((known) => known !== undefined);
    const account = this.#accounts.get(newest) ?? { used: used ?? this.#share, openClaims: 0 };
    this.#accounts.set(newest, account);
    if (account.openClaims++ === 0) this.#waitingChats++;
    account.used = Math.max(account.used, this.#share - (isOverloaded ? MAX_CREDIT : 0)) + statements;
    return {
      // By lot among equals, or chats that ask in a fixed rhythm would always be the ones refused.
      rank: account.used + (isOverloaded ? Math.random() : 0),
      close: (sent) => {
        account.used -= statements - sent;
        if (--account.openClaims === 0) this.#waitingChats--;
      },
    };
  }

  sent(statements: number): void {
    this.#share += statements / Math.max(1, this.#waitingChats);
  }
}
