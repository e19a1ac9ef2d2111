import { CANCELLED, Scope } from "../policy/scope";
import type { ChatState, State } from "../window/state";
import type { ProviderLink } from "./provider-link";

const MAX_WAITING_CHATS = 16;
const PRE_READ_LIMIT_MS = 300_000;

interface PreReading {
  state: ChatState;
  /** Aborted when the newest draft is no longer wanted. */
  signal: AbortSignal;
  /** The callers waiting for this chat, those whose draft a newer one replaced included. */
  readonly done: Promise<void>;
  readonly finish: () => void;
}

/** Tells chats apart by what precedes the message being typed. */
function chatKey(state: State): string {
  return state.kind === "chat" ? JSON.stringify(state.messages.slice(0, -1)) : "";
}

/** Runs `prepare()` for one provider: one chat at a time, the newest draft of each, and only while no question waits. */
export class PreReader {
  readonly #link: ProviderLink;
  readonly #waiting = new Map<string, PreReading>();
  #running: Scope | undefined;
  #calls = 0;

  constructor(link: ProviderLink) {
    this.#link = link;
  }

  get busy(): boolean {
    return this.#waiting.size > 0;
  }

  /** Ends when the chat is read, or as soon as `scope` stops. It releases the scope. */
  async add(state: ChatState, scope: Scope): Promise<void> {
    const { signal } = scope;
    const key = chatKey(state);
    await scope.run(() => this.#enqueue(key, state, signal)).catch(() => {});
    if (this.#waiting.get(key)?.signal === signal) this.#drop(key);
    // A reading that was dropped to make room must not outlive its caller.
    scope.stop(CANCELLED);
    scope.release();
  }

  /** Gives way to a real call. Other chats' readings go on when the returned function is called. */
  pause(state: State): () => void {
    this.#calls++;
    if (this.busy) this.#drop(chatKey(state));
    this.#running?.stop(CANCELLED);
    return () => {
      this.#calls--;
      // Not at once: a turn's next round follows within the tick.
      if (this.busy) setTimeout(() => void this.#drain());
    };
  }

  #enqueue(key: string, state: ChatState, signal: AbortSignal): Promise<void> {
    const reading = this.#waiting.get(key) ?? newPreReading(state, signal);
    this.#waiting.set(key, Object.assign(reading, { state, signal }));
    if (this.#waiting.size > MAX_WAITING_CHATS) this.#drop(this.#waiting.keys().next().value as string);
    void this.#drain();
    return reading.done;
  }

  #drop(key: string): void {
    this.#waiting.get(key)?.finish();
    this.#waiting.delete(key);
  }

  async #drain(): Promise<void> {
    while (!this.#running && this.#calls === 0) {
      const [next] = this.#waiting;
      if (!next) return;
      const [key, reading] = next;
      const { state, signal } = reading;
      const interrupted = await this.#read(state, signal);
      if (interrupted || this.#waiting.get(key) !== reading) continue;
      if (reading.state === state) this.#drop(key);
      else {
        // A newer draft goes to the back, or one user's typing would keep every other chat waiting.
        this.#waiting.delete(key);
        this.#waiting.set(key, reading);
      }
    }
  }

  /** Whether a real call interrupted the reading. Any other failure is harmless: the question will meet it too. */
  async #read(state: ChatState, signal: AbortSignal): Promise<boolean> {
    const link = this.#link;
    const scope = new Scope(signal).limit(PRE_READ_LIMIT_MS, {
      reason: "timeout",
      message: "",
    });
    this.#running = scope;
    try {
      await link.start(scope);
      const fitted = await link.fit(state, link.provider.settings().tokenBudget, scope);
      await scope.run(() => link.provider.prepare?.(fitted.state, link.context(scope)));
      return false;
    } catch (error) {
      return link.failure(error).reason === "cancelled" && scope.signal.aborted && !signal.aborted;
    } finally {
      scope.release();
      this.#running = undefined;
    }
  }
}

function newPreReading(state: ChatState, signal: AbortSignal): PreReading {
  let finish = (): void => {};
  const done = new Promise<void>((resolve) => {
    finish = resolve;
  });
  return { state, signal, done, finish };
}
