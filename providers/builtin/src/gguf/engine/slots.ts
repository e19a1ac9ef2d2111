import type { LlamaContext, LlamaContextSequence, Token } from "node-llama-cpp";

/** What the model remembers of one chat. */
export interface Slot {
  readonly sequence: LlamaContextSequence;
  /** While it holds a pre-read window that no question has used yet: how many of its tokens are certain. */
  reserved: number | undefined;
  /** While a turn may come back with more questions: how many of its tokens are that turn's window. */
  asked?: { readonly windowTokens: number; readonly until: number };
}

/** A model that cannot rewind keeps this many points to go back to. */
const MAX_CHECKPOINTS = 6;

export function sharedLength(a: readonly Token[], b: readonly Token[]): number {
  const different = a.findIndex((token, index) => token !== b[index]);
  return different < 0 ? a.length : different;
}

function wantedTokens({ asked }: Slot): number {
  return asked && performance.now() < asked.until ? asked.windowTokens : 0;
}

/** Keeps each pre-read or busy chat in a context of its own. One chat needs one; more are made only as they are needed. */
export class Slots {
  readonly #createContext: () => Promise<LlamaContext>;
  /** Least recently used first. */
  #slots: Slot[] = [];
  #limit: number;

  constructor(first: LlamaContext, createContext: () => Promise<LlamaContext>, limit: number) {
    this.#createContext = createContext;
    this.#limit = limit;
    this.#add(first);
  }

  /** The slot to read `tokens` in: the one that holds their window, else a free one, else the stalest. */
  async take(tokens: readonly Token[]): Promise<Slot> {
    const [best] = this.#slots
      .map((slot) => ({ slot, shared: slot.sequence.compareContextTokens([...tokens]).firstDifferentIndex }))
      .filter(
        ({ slot, shared }) =>
          shared >= Math.min(slot.reserved ?? wantedTokens(slot), slot.sequence.nextTokenIndex),
      )
      .sort((a, b) => b.shared - a.shared);
    const slot = best?.slot ?? (await this.#grow()) ?? (this.#slots[0] as Slot);
    this.#slots = [...this.#slots.filter((other) => other !== slot), slot];
    return slot;
  }

  async dispose(): Promise<void> {
    await Promise.all(this.#slots.map(({ sequence }) => sequence.context.dispose()));
  }

  async #grow(): Promise<Slot | undefined> {
    if (this.#slots.length >= this.#limit) return undefined;
    try {
      return this.#add(await this.#createContext());
    } catch {
      // Out of memory: the chats share what there is.
      this.#limit = this.#slots.length;
      return undefined;
    }
  }

  #add(context: LlamaContext): Slot {
    const slot = {
      sequence: context.getSequence({ checkpoints: { max: MAX_CHECKPOINTS, interval: false } }),
      reserved: undefined,
    };
    this.#slots.push(slot);
    return slot;
  }
}
