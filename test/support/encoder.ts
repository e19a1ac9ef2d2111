import { createHash } from "node:crypto";
import { CROSS_LAYERS, HEAD_WIDTH, HEADS, WIDTH } from "../../providers/builtin/src/encoder/architecture";
import { EncoderEngine } from "../../providers/builtin/src/encoder/engine/encoder-engine";
import type { OnnxRuntime } from "../../providers/builtin/src/encoder/engine/network";
import { ModelWriter } from "../../providers/builtin/src/encoder/model-file";
import { Tokenizer } from "../../providers/builtin/src/encoder/text/tokenizer";
import { type ByteSource, bytesOf } from "../../providers/builtin/src/weights/byte-source";

const CONTROLS = [
  "[PAD]",
  "[CLS]",
  "[SEP]",
  "[UNK]",
  ...Array.from({ length: 256 }, (_, byte) => `<${byte}>`),
];
const PRINTABLE = Array.from({ length: 94 }, (_, at) => String.fromCharCode(33 + at));
export const TOKENS = [...CONTROLS, "▁", ...PRINTABLE, "▁word", "▁wo", "rd", "▁Mira", "▁Sam"];
const tokens = `${TOKENS.join("\n")}\n`;
const scores = Float32Array.from(TOKENS, () => -1);

/** Knows a few words, and spells the rest. */
export const tokenizer = new Tokenizer({ tokens, scores });
export const spelt = (ids: readonly number[]) =>
  ids
    .map((id) => TOKENS[id])
    .join("")
    .replaceAll("▁", " ");
export const untimed = { signal: new AbortController().signal, extendTimeLimit() {} };

export function sourceOf(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    readInto: (target, at) => target.set(bytes.subarray(at, at + target.length)),
    close() {},
  };
}

export async function standInFile(): Promise<Buffer> {
  const blocks: Uint8Array[] = [];
  const file = new ModelWriter((bytes) => blocks.push(bytes));
  await file.append("tokens", Buffer.from(tokens));
  await file.append("scores", bytesOf(scores));
  await file.append(
    "embeddings",
    Uint8Array.from({ length: TOKENS.length * WIDTH }, (_, at) => (at / WIDTH) >> (at % 2)),
  );
  await file.append("localGraph", Buffer.from("local"));
  await file.append("crossGraph", Buffer.from("cross"));
  file.finish();
  return Buffer.concat(blocks);
}

class Tensor {
  constructor(
    _type: string,
    readonly data: Float32Array,
    readonly shape: [number],
  ) {}
}

/** Each result is a hash of all that the real graph would see, so that one stale or misplaced number changes it. */
function runCross(feeds: Record<string, Tensor>) {
  const data = (name: string) => (feeds[name] as Tensor).data;
  const window = createHash("sha1");
  for (const name of ["keys", "values"]) window.update(bytesOf(data(`${name}${CROSS_LAYERS.at(-1)}`)));
  const width = data("padded").length / (feeds.padded as Tensor).shape[0];
  const firsts = [...data("padded")].filter((_, at) => at % width === 0);
  const hashes = firsts.map((first, at) => {
    const end = firsts[at + 1] ?? data("marks").length;
    return window
      .copy()
      .update(bytesOf(data("x").subarray(first * WIDTH, end * WIDTH)))
      .update(bytesOf(data("marks").subarray(first, end)))
      .digest();
  });
  const rows = data("places").length * HEADS;
  const memory = CROSS_LAYERS.flatMap((layer) => [
    [`bytes${layer}`, { data: Buffer.alloc(2 * rows * HEAD_WIDTH, hashes[0]) }],
    [`steps${layer}`, { data: new Float32Array(2 * rows).fill(1) }],
    [`biases${layer}`, { data: new Float32Array(rows).fill(layer) }],
  ]);
  return {
    ...Object.fromEntries(memory),
    logOdds: {
      data: data("judged").map(
        (token) => hashes[firsts.findLastIndex((first) => first <= token)]?.readInt32LE() ?? 0,
      ),
    },
  };
}

/** The real engine, on graphs that only hash their inputs. */
export async function standInEngine(chatMemoryMb = 256): Promise<EncoderEngine> {
  const create = async (graph: Uint8Array) => ({
    run: async (feeds: Record<string, Tensor>) =>
      Buffer.from(graph).toString() === "local" ? { y: feeds.x } : runCross(feeds),
  });
  const runtime = { Tensor, InferenceSession: { create } } as unknown as OnnxRuntime;
  return EncoderEngine.load(runtime, sourceOf(await standInFile()), { threads: 1, chatMemoryMb }, untimed);
}
