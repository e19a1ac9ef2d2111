import type {
  ControlledEvaluateInputItem,
  LlamaContextSequence,
  LlamaModel,
  Token,
  TokenBias,
} from "node-llama-cpp";
import pLimit from "p-limit";
import { EngineError, type Job } from "../../calls/messages";
import type { Engine, EngineInfo, NextToken, NextTokenInput, Piece, PreReadInput } from "./engine";
import { ReadingPace, SHORT_READ_TOKENS } from "./reading-pace";
import { type Slots, sharedLength } from "./slots";

export interface LocalEngineParts {
  readonly model: LlamaModel;
  readonly info: EngineInfo;
  readonly slots: Slots;
  readonly newBias: () => TokenBias;
}

/** How long one uninterruptible engine call may last. A pre-reading must give way at once. */
const QUESTION_STEP = { ms: 3_000, multipleOf: 64 };
const PRE_READ_STEP = { ms: 100, multipleOf: 16 };
/** llama.cpp attends over whole blocks of this many tokens, so a step that crosses into the next pays for all of it. */
const ATTENTION_BLOCK = 256;
/** Another chat's question that comes this soon was waiting, so the two turns may be taking rounds in turn. */
const NEXT_ROUND_MS = 250;
const TOP_CANDIDATES = 40;
/** Lifts chosen tokens above all others, and leaves the difference between them as it was. */
const LIFT = { logit: 30 };

/** The engine itself, in whichever process holds the model. Prompts are read one at a time, which is repeatable. */
export class LocalEngine implements Engine {
  readonly info: EngineInfo;
  readonly #model: LlamaModel;
  readonly #slots: Slots;
  readonly #newBias: () => TokenBias;
  readonly #queue = pLimit(1);
  readonly #pace = new ReadingPace();
  #tokensInHand = 0;
  #disposed = false;

  constructor({ model, info, slots, newBias }: LocalEngineParts) {
    this.info = info;
    this.#model = model;
    this.#slots = slots;
    this.#newBias = newBias;
  }

  get alive(): boolean {
    return !this.#disposed && !this.#model.disposed;
  }

  async count(text: string): Promise<number> {
    return this.#model.tokenize(text).length;
  }

  next(input: NextTokenInput, job: Job): Promise<NextToken> {
    if (this.#tokensInHand > 0) job.extendTimeLimit(this.#pace.allowanceMs(this.#tokensInHand));
    return this.#queue(async () => {
      job.signal.throwIfAborted();
      const tokens = [...this.#tokenize(input.prompt), ...((input.generated ?? []) as Token[])];
      this.#checkFits(tokens);
      const slot = await this.#slots.take(tokens);
      const { sequence } = slot;
      const readBefore = sequence.tokenMeter.usedInputTokens + sequence.tokenMeter.usedOutputTokens;
      const windowTokens = input.shared.length > 0 ? sharedLength(this.#tokenize(input.shared), tokens) : 0;
      slot.reserved = undefined;
      // The last token is always read again, since only reading it gives probabilities.
      await this.#rewind(sequence, tokens.slice(0, -1), job);
      if (sequence.needsCheckpoints) {
        await this.#readAndMark(sequence, tokens.slice(0, windowTokens), QUESTION_STEP, job);
      }
      const probabilities = await this.#readToEnd(sequence, tokens, input.only, job);
      slot.asked = { windowTokens, until: performance.now() + NEXT_ROUND_MS };
      const candidates = [...probabilities].map(([id, probability]) => ({
        id,
        token: this.#model.detokenize([id], true),
        probability,
      }));
      const full = tokens.length + 1 >= this.info.contextSize ? "context" : undefined;
      return {
        candidates,
        ends: this.#model.isEogToken(candidates[0]?.id) ? "reply" : full,
        promptTokens: tokens.length,
        readTokens: sequence.tokenMeter.usedInputTokens + sequence.tokenMeter.usedOutputTokens - readBefore,
      };
    });
  }

  preRead(input: PreReadInput, job: Job): Promise<void> {
    return this.#queue(async () => {
      job.signal.throwIfAborted();
      const tokens = this.#tokenize(input.start);
      this.#checkFits(tokens);
      const known = sharedLength(this.#tokenize(input.known), tokens);
      const slot = await this.#slots.take(tokens);
      const { sequence } = slot;
      slot.reserved = known;
      await this.#rewind(sequence, tokens, job);
      if (sequence.needsCheckpoints)
        await this.#readAndMark(sequence, tokens.slice(0, known), PRE_READ_STEP, job);
      await this.#readAndMark(sequence, tokens, PRE_READ_STEP, job);
    });
  }

  async dispose(): Promise<void> {
    this.#disposed = true;
    await this.#queue(() => this.#slots.dispose());
  }

  #tokenize(pieces: readonly Piece[]): Token[] {
    const { bos, shouldPrependBosToken } = this.#model.tokens;
    const tokens = pieces.flatMap(({ text, control = false }, index) =>
      this.#model.tokenize(text, control, index > 0 ? "trimLeadingSpace" : undefined),
    );
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  /** Past its context, the engine would silently forget the start of the chat. */
  #checkFits({ length }: readonly Token[]): void {
    const { contextSize } = this.info;
    if (length < contextSize) return;
    throw new EngineError(
      "too_large",
      `The window and the question take ${length} tokens, but the model's context holds ${contextSize}. Lower tokenBudget, shorten the question, or raise contextSize.`,
    );
  }

  async #rewind(sequence: LlamaContextSequence, tokens: Token[], job: Job): Promise<void> {
    const { firstDifferentIndex } = sequence.compareContextTokens(tokens);
    // A model that cannot rewind reads on from its last checkpoint.
    const reread = sequence.getRestoreToPrefixIndexEvaluationSize(firstDifferentIndex - 1);
    if (reread > SHORT_READ_TOKENS) job.extendTimeLimit(this.#pace.allowanceMs(reread));
    // No shifting: reusing later tokens in a new place would change the answers.
    await sequence.adaptStateToTokens(tokens, false);
  }

  async #readAndMark(
    sequence: LlamaContextSequence,
    tokens: Token[],
    step: typeof QUESTION_STEP,
    job: Job,
  ): Promise<void> {
    if (sequence.nextTokenIndex > tokens.length) return;
    const rest = await this.#readAllButLastStep(sequence, tokens, step, job);
    if (rest.length > 0)
      await this.#timed(rest.length, job, () => sequence.evaluateWithoutGeneratingNewTokens(rest));
    await sequence.takeCheckpoint();
  }

  async #readToEnd(
    sequence: LlamaContextSequence,
    tokens: Token[],
    only: readonly string[] | undefined,
    job: Job,
  ): Promise<Map<Token, number>> {
    const rest: ControlledEvaluateInputItem[] = await this.#readAllButLastStep(
      sequence,
      tokens,
      QUESTION_STEP,
      job,
    );
    const tokenBias =
      only &&
      this.#newBias().set(
        only.flatMap((word) => this.#model.tokenize(word, false, "trimLeadingSpace")),
        LIFT,
      );
    const options = { temperature: 1, topK: only?.length ?? TOP_CANDIDATES, topP: 1, minP: 0, tokenBias };
    rest.push([rest.pop() as Token, { generateNext: { probabilities: true, options } }]);
    const outputs = await this.#timed(rest.length, job, () => sequence.controlledEvaluate(rest));
    return outputs.at(-1)?.next.probabilities ?? new Map();
  }

  async #readAllButLastStep(
    sequence: LlamaContextSequence,
    tokens: Token[],
    step: typeof QUESTION_STEP,
    job: Job,
  ): Promise<Token[]> {
    for (;;) {
      const rest = tokens.slice(sequence.nextTokenIndex);
      const toBoundary = ATTENTION_BLOCK - (sequence.nextTokenIndex % ATTENTION_BLOCK);
      const size = Math.min(toBoundary, this.#pace.stepTokens(step.ms, step.multipleOf));
      // A short remainder would be read slowly on its own, so the last step takes it along.
      if (rest.length < size + Math.min(step.multipleOf, SHORT_READ_TOKENS)) return rest;
      await this.#timed(size, job, () => sequence.evaluateWithoutGeneratingNewTokens(rest.slice(0, size)));
    }
  }

  async #timed<T>(tokens: number, job: Job, read: () => Promise<T>): Promise<T> {
    job.signal.throwIfAborted();
    if (tokens > SHORT_READ_TOKENS) job.extendTimeLimit(this.#pace.allowanceMs(tokens));
    const startedAt = performance.now();
    this.#tokensInHand = tokens;
    try {
      const result = await read();
      this.#pace.record(tokens, performance.now() - startedAt);
      return result;
    } finally {
      this.#tokensInHand = 0;
    }
  }
}
