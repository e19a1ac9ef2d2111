import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Job } from "../../calls/messages";
import type { ByteSource } from "../../weights/byte-source";
import { MAX_CLAIM_TOKENS } from "../architecture";
import { ModelFile } from "../model-file";
import {
  claimSegment,
  type Piece,
  piecesOf,
  type Segment,
  seenByClaims,
  seenByPiece,
  tokenCount,
} from "../text/pieces";
import { Tokenizer } from "../text/tokenizer";
import type { WindowText } from "../text/window-text";
import { type LocallyEncoded, Network, type OnnxRuntime } from "./network";
import { PieceCache, type ReadPiece, sightsKey } from "./piece-cache";
import { WindowBuffer } from "./window-buffer";

export interface EngineOptions {
  readonly threads: number;
  readonly chatMemoryMb: number;
}

export interface JudgeInput {
  readonly window: WindowText;
  readonly claims: readonly string[];
  /** Whether the last message is a draft, so that the chat still waits for its turn. */
  readonly isAhead: boolean;
}

export interface Judged {
  /** For each claim; null for one that is too long. */
  readonly logOdds: readonly (number | null)[];
  readonly tokens: number;
  /** Those that the model had not been through before. */
  readonly readTokens: number;
}

interface Claim extends Segment {
  readonly text: string;
}

/** A run cannot be interrupted, and its attention takes memory for each pair of a claim's token and the window's. */
const RUN = { tokens: 256, pairs: 1_000_000 };
const ENCODED_CLAIMS_BYTES = 16e6;
const JUDGED_CLAIMS_BYTES = 4e6;
const WARM_UP = "The rain had stopped by the time they reached the old bridge. ";

/** Runs yeanay-multi, one job at a time. It remembers what it has read, so that a job costs only what is new in it. */
export class EncoderEngine {
  readonly #tokenizer: Tokenizer;
  readonly #network: Network;
  readonly #read: PieceCache;
  readonly #buffer = new WindowBuffer();
  readonly #oneAtATime = pLimit(1);
  readonly #encodedClaims = new LRUCache<string, LocallyEncoded>({
    maxSize: ENCODED_CLAIMS_BYTES,
    sizeCalculation: ({ state }) => state.byteLength,
  });
  readonly #judged = new LRUCache<string, number>({
    maxSize: JUDGED_CLAIMS_BYTES,
    sizeCalculation: (_, key) => 2 * key.length + 100,
  });

  private constructor(tokenizer: Tokenizer, network: Network, { chatMemoryMb }: EngineOptions) {
    this.#tokenizer = tokenizer;
    this.#network = network;
    this.#read = new PieceCache(chatMemoryMb * 1e6);
  }

  static async load(
    runtime: OnnxRuntime,
    source: ByteSource,
    options: EngineOptions,
    job: Job,
  ): Promise<EncoderEngine> {
    const file = await ModelFile.open(source);
    const network = await Network.load(runtime, file, options.threads);
    const tokens = new TextDecoder().decode(file.read("tokens"));
    const tokenizer = new Tokenizer({ tokens, scores: new Float32Array(file.read("scores").buffer) });
    const engine = new EncoderEngine(tokenizer, network, options);
    const window = { messages: [{ role: "user", spans: [{ text: WARM_UP.repeat(3) }] }] };
    await engine.judge({ window, claims: [WARM_UP], isAhead: false }, job);
    return engine;
  }

  count(window: WindowText): number {
    const { messages, facts } = piecesOf(window, this.#tokenizer);
    return tokenCount([...messages, ...facts]);
  }

  /** Reads a window but for its last piece, which is still being typed. */
  prepare(window: WindowText, job: Job): Promise<void> {
    return this.#oneAtATime(async () => {
      const { messages } = piecesOf(window, this.#tokenizer);
      const read: ReadPiece[] = [];
      try {
        await this.#readPieces(messages.slice(0, -1), read, job);
      } finally {
        this.#read.keep(read, "waiting");
      }
      // The next piece is likely to be this chat's, and then finds the window laid out.
      this.#buffer.layOut(read, seenByPiece(read, { message: window.messages.length - 1 }));
    });
  }

  judge({ window, claims, isAhead }: JudgeInput, job: Job): Promise<Judged> {
    return this.#oneAtATime(async () => {
      const { messages, facts } = piecesOf(window, this.#tokenizer);
      const read: ReadPiece[] = [];
      let readTokens = 0;
      try {
        readTokens += await this.#readPieces(messages, read, job);
        readTokens += await this.#readPieces(facts, read, job);
      } finally {
        this.#read.keep(read, isAhead ? "waiting" : "asked");
      }
      const sights = seenByClaims(read.slice(0, messages.length), read.slice(messages.length));
      const prefix = `${sightsKey(sights)}|`;
      const segments = [...new Set(claims)].map((text) => ({ text, ...claimSegment(text, this.#tokenizer) }));
      const logOdds = new Map(segments.map(({ text }) => [text, this.#judged.get(prefix + text)]));
      const open = segments.filter(
        ({ text, ids }) => logOdds.get(text) === undefined && ids.length <= MAX_CLAIM_TOKENS,
      );
      for (const run of toRuns(open, Math.min(RUN.tokens, RUN.pairs / tokenCount(read)))) {
        await mayGoOn(job);
        const results = await this.#network.judge(
          await this.#encodeLocally(run),
          this.#buffer.layOut(read, sights),
        );
        for (const [at, { text }] of run.entries()) {
          logOdds.set(text, results[at]);
          this.#judged.set(prefix + text, results[at]);
        }
      }
      return {
        logOdds: claims.map((text) => logOdds.get(text) ?? null),
        tokens: tokenCount(read) + tokenCount(segments),
        readTokens: readTokens + tokenCount(open),
      };
    });
  }

  /** Adds `pieces` to `read`, and gives how many of their tokens were new. They see each other, and nothing before. */
  async #readPieces(pieces: readonly Piece[], read: ReadPiece[], job: Job): Promise<number> {
    const start = read.length;
    let readTokens = 0;
    for (const piece of pieces) {
      const sights = seenByPiece(read.slice(start), piece);
      const found = await this.#read.find(piece, sights, async () => {
        await mayGoOn(job);
        const startedAt = performance.now();
        const [encoded] = await this.#network.encodeLocally([piece]);
        const memory = await this.#network.remember(
          encoded as LocallyEncoded,
          this.#buffer.layOut(read, sights),
        );
        readTokens += piece.ids.length;
        job.extendTimeLimit(performance.now() - startedAt);
        return memory;
      });
      read.push(found);
    }
    return readTokens;
  }

  async #encodeLocally(claims: readonly Claim[]): Promise<LocallyEncoded[]> {
    const known = claims.map(({ text }) => this.#encodedClaims.get(text));
    const unknown = claims.filter((_, at) => !known[at]);
    const fresh = unknown.length > 0 ? await this.#network.encodeLocally(unknown) : [];
    for (const [at, { text }] of unknown.entries()) this.#encodedClaims.set(text, fresh[at]);
    return known.map((encoded) => encoded ?? (fresh.shift() as LocallyEncoded));
  }
}

/** Lets in a message that cancels the job. WebAssembly's runs follow one another without a break. */
async function mayGoOn({ signal }: Job): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  port1.close();
  signal.throwIfAborted();
}

/** Claims of like length go together, since each is padded to the longest of its run. */
function toRuns(claims: readonly Claim[], maxTokens: number): Claim[][] {
  const runs: Claim[][] = [];
  for (const claim of claims.toSorted((a, b) => a.ids.length - b.ids.length)) {
    const run = runs.at(-1);
    const fits =
      run && tokenCount([...run, claim]) <= maxTokens && (run.length + 1) * claim.ids.length <= 2 * maxTokens;
    if (fits) run.push(claim);
    else runs.push([claim]);
  }
  return runs;
}
