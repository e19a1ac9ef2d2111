import type { InferenceSession, Tensor } from "onnxruntime-web";
import { bytesOf } from "../../weights/byte-source";
import { CROSS_LAYERS, WIDTH } from "../architecture";
import type { ModelFile } from "../model-file";
import { type Segment, tokenCount } from "../text/pieces";
import { type Feed, type Feeds, list, placesOf, segmentFeeds } from "./feeds";

/** `onnxruntime-node` or `onnxruntime-web`. */
export interface OnnxRuntime {
  readonly InferenceSession: typeof InferenceSession;
  readonly Tensor: typeof Tensor;
}

/** What one layer keeps of a piece, for later segments to see. A value is `(byte - 128) * step`. */
export interface LayerMemory {
  /** [token, key or value, head, column] */
  readonly bytes: Uint8Array;
  /** [token, key or value, head] */
  readonly steps: Float32Array;
  /** [token, head] */
  readonly biases: Float32Array;
}

/** A segment after the local layers. */
export interface LocallyEncoded extends Segment {
  readonly state: Float32Array;
}

const READER = { piece: 0, claims: 1 };
/** A sum's rounding depends on how its terms fall into vector lanes, so claims are padded to whole vectors. */
const LANES = 16;

function paddedWidth(lengths: readonly number[]): number {
  return Math.ceil(Math.max(...lengths) / LANES) * LANES;
}

/** The model's two graphs, on either runtime. */
export class Network {
  readonly #runtime: OnnxRuntime;
  readonly #file: ModelFile;
  readonly #local: InferenceSession;
  readonly #cross: InferenceSession;

  private constructor(
    runtime: OnnxRuntime,
    file: ModelFile,
    local: InferenceSession,
    cross: InferenceSession,
  ) {
    this.#runtime = runtime;
    this.#file = file;
    this.#local = local;
    this.#cross = cross;
  }

  static async load(runtime: OnnxRuntime, file: ModelFile, threads: number): Promise<Network> {
    const options: InferenceSession.SessionOptions = {
      intraOpNumThreads: threads,
      // The graphs are written as they should run, and every shape is new.
      graphOptimizationLevel: "disabled",
      enableMemPattern: false,
      logSeverityLevel: 3,
      extra: {
        session: {
          // Hidden keys' weights underflow, and arithmetic on such numbers is slow.
          set_denormal_as_zero: "1",
          // Each graph has threads of its own, which must rest while the other's work.
          force_spinning_stop: "1",
          // The arena would keep each matrix beside its repacked copy.
          use_device_allocator_for_initializers: "1",
        },
      },
    };
    const cross = await runtime.InferenceSession.create(file.read("crossGraph"), options);
    const local = await runtime.InferenceSession.create(file.read("localGraph"), options);
    return new Network(runtime, file, local, cross);
  }

  async encodeLocally(segments: readonly Segment[]): Promise<LocallyEncoded[]> {
    const ids = segments.flatMap((segment) => segment.ids);
    const rows = new Int8Array(ids.length * WIDTH);
    for (const [at, id] of ids.entries())
      this.#file.readInto(bytesOf(rows.subarray(at * WIDTH, (at + 1) * WIDTH)), "embeddings", id * WIDTH);
    const lengths = segments.map((segment) => segment.ids.length);
    const x = { data: new Float32Array(rows), shape: [ids.length, WIDTH] };
    const { y } = await this.#run(this.#local, { x, ...segmentFeeds(lengths, paddedWidth(lengths)) });
    let end = 0;
    return segments.map((segment) => {
      const start = end;
      end += segment.ids.length * WIDTH;
      return { ...segment, state: (y as Float32Array).slice(start, end) };
    });
  }

  async remember(piece: LocallyEncoded, window: Feeds): Promise<LayerMemory[]> {
    const wanted = { places: placesOf(piece.ids.length), judged: list([0]) };
    const outputs = await this.#runCross([piece], { ...window, ...wanted }, READER.piece);
    return CROSS_LAYERS.map((layer) => ({
      bytes: outputs[`bytes${layer}`] as Uint8Array,
      steps: outputs[`steps${layer}`] as Float32Array,
      biases: outputs[`biases${layer}`] as Float32Array,
    }));
  }

  /** Each claim's log-odds. */
  async judge(claims: readonly LocallyEncoded[], window: Feeds): Promise<number[]> {
    const wanted = { places: placesOf(1), judged: list([...Array(tokenCount(claims)).keys()]) };
    const { logOdds } = await this.#runCross(claims, { ...window, ...wanted }, READER.claims);
    const left = [...(logOdds as Float32Array)];
    return claims.map(({ ids }) => left.splice(0, ids.length).reduce((sum, one) => sum + one) / ids.length);
  }

  #runCross(
    segments: readonly LocallyEncoded[],
    feeds: Feeds,
    reader: number,
  ): Promise<Record<string, unknown>> {
    const lengths = segments.map(({ ids }) => ids.length);
    const marks = segments.flatMap((segment) => segment.marks);
    const states = new Float32Array(marks.length * WIDTH);
    let end = 0;
    for (const { state } of segments) {
      states.set(state, end);
      end += state.length;
    }
    return this.#run(this.#cross, {
      ...feeds,
      ...segmentFeeds(lengths, paddedWidth(lengths)),
      x: { data: states, shape: [marks.length, WIDTH] },
      marks: list(marks),
      reader: { data: Int32Array.of(reader), shape: [] },
    });
  }

  async #run(session: InferenceSession, feeds: Feeds): Promise<Record<string, unknown>> {
    const tensorOf = ({ data, shape }: Feed): Tensor =>
      new this.#runtime.Tensor(data instanceof Int32Array ? "int32" : "float32", data as never, shape);
    const outputs = await session.run(
      Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, tensorOf(feed)])),
    );
    return Object.fromEntries(Object.entries(outputs).map(([name, { data }]) => [name, data]));
  }
}
