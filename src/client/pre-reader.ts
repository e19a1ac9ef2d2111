import { CANCELLED, Scope } from "../policy/scope";
import type { DecisionProvider } from "../provider/contract";
import type { Question } from "../questions/question";
import type { ChatState } from "../window/state";
import { fitWindow, startProvider } from "./before-request";
import type { Call, DraftCall } from "./dispatcher";
import type { Reporter } from "./events";
import { PastQuestions } from "./past-questions";

const MAX_WAITING_CHATS = 256;
const PRE_READ_LIMIT_MS = 300_000;
/** Longer than the gap between most keys, and shorter than the reach for "send". */
const TYPING_PAUSE_MS = 200;

interface Draft {
  readonly key: string;
  readonly state: ChatState;
  /** Set once typing has paused. */
  readonly questions?: readonly Question[];
  /** Aborted when the draft is no longer wanted. */
  readonly signal: AbortSignal;
}

interface PreReading {
  draft: Draft;
  /** The callers waiting for this chat, those whose draft a newer one replaced included. */
  readonly done: Promise<void>;
  readonly finish: () => void;
}

/** Without an id, tells chats apart by what precedes the message being typed. */
function chatKey({ state, chatId }: Pick<Call, "state" | "chatId">): string {
  if (chatId !== undefined && chatId !== null) return `id ${chatId}`;
  return state.kind === "chat" ? JSON.stringify(state.messages.slice(0, -1)) : "";
}

/** Runs `prepare()` for one provider: one chat at a time, the newest draft of each, and only while no question waits. */
export class PreReader {
  readonly #provider: DecisionProvider;
  readonly #reporter: Reporter;
  readonly #waiting = new Map<string, PreReading>();
  /** By chat: the wait for a pause in typing, and the answering that follows it. */
  readonly #answering = new Map<string, Scope>();
  readonly #past = new PastQuestions();
  #running: Scope | undefined;
  #activeCalls = 0;

  constructor(provider: DecisionProvider, reporter: Reporter) {
    this.#reporter = reporter;
    this.#provider = provider;
  }

  get busy(): boolean {
    return this.#waiting.size > 0;
  }

  /** Ends when the chat is read and answered ahead, or as soon as `scope` stops. It releases the scope. */
  async add(call: DraftCall, scope: Scope): Promise<void> {
    const draft = { key: chatKey(call), state: call.state, signal: scope.signal };
    await Promise.all([this.#queueAndWait(draft, scope), this.#answerAhead(call, draft)]);
    // A reading that was dropped to make room must not outlive its caller.
    scope.stop(CANCELLED);
    scope.release();
  }

  /** Gives way to a real call. Other chats' readings go on when the returned function is called. */
  pause(call: Pick<Call, "state" | "questions" | "chatId">): () => void {
    this.#activeCalls++;
    if (this.#provider.answerAhead) this.#past.record(call);
    const key = chatKey(call);
    this.#answering.get(key)?.stop(CANCELLED);
    this.#drop(key);
    this.#running?.stop(CANCELLED);
    return () => {
      this.#activeCalls--;
      // Not at once: a turn's next round follows within the tick.
      if (this.busy) setTimeout(() => void this.#drain());
    };
  }

  async #answerAhead(call: DraftCall, { key, state, signal }: Draft): Promise<void> {
    if (!this.#provider.answerAhead) return;
    this.#answering.get(key)?.stop(CANCELLED);
    const questions = call.questions.length > 0 ? call.questions : this.#past.guess(call);
    if (questions.length === 0 || !state.messages.at(-1)?.content.trim()) return;
    const scope = new Scope(signal);
    this.#answering.set(key, scope);
    await scope.sleep(TYPING_PAUSE_MS).catch(() => {});
    await this.#queueAndWait({ key, state, questions, signal: scope.signal }, scope);
    if (this.#answering.get(key) === scope) this.#answering.delete(key);
    scope.release();
  }

  async #queueAndWait(draft: Draft, scope: Scope): Promise<void> {
    const { key } = draft;
    await scope.run(() => this.#enqueue(key, draft)).catch(() => {});
    if (this.#waiting.get(key)?.draft === draft) this.#drop(key);
  }

  #enqueue(key: string, draft: Draft): Promise<void> {
    const reading = this.#waiting.get(key) ?? newPreReading(draft);
    this.#waiting.set(key, Object.assign(reading, { draft }));
    if (this.#waiting.size > MAX_WAITING_CHATS) this.#drop(this.#waiting.keys().next().value as string);
    void this.#drain();
    return reading.done;
  }

  #drop(key: string): void {
    this.#waiting.get(key)?.finish();
    this.#waiting.delete(key);
  }

  async #drain(): Promise<void> {
    while (!this.#running && this.#activeCalls === 0) {
      const [next] = this.#waiting;
      if (!next) return;
      const [key, reading] = next;
      const { draft } = reading;
      const interrupted = await this.#read(draft);
      if (interrupted || this.#waiting.get(key) !== reading) continue;
      if (reading.draft === draft) this.#drop(key);
      else {
        // A newer draft goes to the back, or one user's typing would keep every other chat waiting.
        this.#waiting.delete(key);
        this.#waiting.set(key, reading);
      }
    }
  }

  /** Whether a real call interrupted the reading. Any other failure is harmless: the question will meet it too. */
  async #read({ state, questions, signal }: Draft): Promise<boolean> {
    const provider = this.#provider;
    const scope = new Scope(signal).limit(PRE_READ_LIMIT_MS, { reason: "timeout", message: "" });
    this.#running = scope;
    try {
      await startProvider(provider, this.#reporter, scope);
      const fitted = await fitWindow(provider, state, scope);
      const context = this.#reporter.contextFor(provider.id, scope.signal);
      await scope.run(() =>
        questions
          ? provider.answerAhead?.(fitted.state, questions, context)
          : provider.prepare?.(fitted.state, context),
      );
      return false;
    } catch (error) {
      const { reason } = this.#reporter.toSafeError(provider.id, error);
      return reason === "cancelled" && scope.signal.aborted && !signal.aborted;
    } finally {
      scope.release();
      this.#running = undefined;
    }
  }
}

function newPreReading(draft: Draft): PreReading {
  let finish = (): void => {};
  const done = new Promise<void>((resolve) => {
    finish = resolve;
  });
  return { draft, done, finish };
}
