import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import {
  gguf,
  type MetadataValue,
  type Tensor,
  writeGguf,
} from "../../providers/builtin/src/gguf/convert/gguf-writer";

const WIDTH = 32;
const CONTROLS = ["<|im_start|>", "<|im_end|>", "<think>", "</think>"];
const CHAT_ML =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n";

/** GPT-2's spelling of each byte, and the few words that the model can say. */
export function tinyVocabulary(): string[] {
  let spare = 256;
  const isPrintable = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  const bytes = Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(isPrintable(byte) ? byte : spare++),
  );
  return [...CONTROLS, ...bytes, "ĠYes", "ĠNo", "ĠNO", "ĠMaybe", "ĠĠ"];
}

const VOCABULARY = tinyVocabulary();

/** A folder that is removed after the test file. */
export function scratchFolder(): () => string {
  const root = mkdtempSync(join(tmpdir(), "yeanay-test-"));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return () => mkdtempSync(join(root, "case-"));
}

export function seededRandom(seed: number): () => number {
  return () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return (seed / 2_147_483_647) * 2 - 1;
  };
}

function tensor(name: string, shape: number[], valueAt: (row: number, column: number) => number): Tensor {
  const [rows = 1, columns = 1] = shape;
  const values = Float32Array.from({ length: rows * columns }, (_, at) =>
    valueAt(Math.floor(at / columns), at % columns),
  );
  return { name: `${name}.weight`, shape, quantized: false, slices: () => [values] };
}

const ones = (name: string): Tensor => tensor(name, [WIDTH], () => 1);
const square = (name: string, valueAt: (row: number, column: number) => number): Tensor =>
  tensor(name, [WIDTH, WIDTH], valueAt);
const feedForward = (block: string, valueAt: () => number): Tensor[] => [
  ones(`${block}.attn_norm`),
  ones(`${block}.ffn_norm`),
  ...["gate", "up", "down"].map((part) => square(`${block}.ffn_${part}`, valueAt)),
];

export interface TinyOptions {
  /** "claim-2" marks it as a model of ours. */
  prompt?: string;
  contextSize?: number;
  template?: string;
}

function metadata(architecture: string, blocks: number, options: TinyOptions): Record<string, MetadataValue> {
  return {
    "general.architecture": gguf.text(architecture),
    [`${architecture}.block_count`]: gguf.uint(blocks),
    [`${architecture}.context_length`]: gguf.uint(options.contextSize ?? 4096),
    [`${architecture}.embedding_length`]: gguf.uint(WIDTH),
    [`${architecture}.feed_forward_length`]: gguf.uint(WIDTH),
    [`${architecture}.attention.head_count`]: gguf.uint(1),
    [`${architecture}.attention.layer_norm_rms_epsilon`]: gguf.float(1e-9),
    // So slow a rotation that the last dimensions of a head ignore position.
    [`${architecture}.rope.freq_base`]: gguf.float(1e12),
    "tokenizer.ggml.model": gguf.text("gpt2"),
    // This pre-tokenizer looks whole words up, so they need no merges.
    "tokenizer.ggml.pre": gguf.text("llama3"),
    "tokenizer.ggml.tokens": gguf.texts(VOCABULARY),
    // As in Qwen, the reasoning tags are user-defined tokens, which llama.cpp matches even in plain text.
    "tokenizer.ggml.token_type": gguf.ints(VOCABULARY.map((_, id) => [3, 3, 4, 4][id] ?? 1)),
    "tokenizer.ggml.merges": gguf.texts(["Ġ Ġ"]),
    "tokenizer.ggml.add_bos_token": gguf.bool(false),
    "tokenizer.ggml.bos_token_id": gguf.uint(0),
    "tokenizer.ggml.eos_token_id": gguf.uint(1),
    "tokenizer.chat_template": gguf.text(options.template ?? CHAT_ML),
    "yeanay.prompt": gguf.text(options.prompt ?? "chat"),
  };
}

/** Each marker anywhere in the prompt, and the logits that it adds to those of " Yes" and " No", which are equal. */
const MARKERS: Record<string, Record<string, number>> = {
  "^": { ĠYes: Math.log(9) },
  "~": { ĠNo: Math.log(4) },
  "%": { ĠMaybe: 40 },
  "@": { "<think>": 40 },
  B: { A: 40, B: 40 + Math.log(3) },
};
/** What the model says after each token of its own: it reasons "NO", and then answers "Yes" at 0.75. */
const FOLLOWERS: Record<string, Record<string, number>> = {
  "<think>": { ĠNO: 40 },
  ĠNO: { "</think>": 40 },
  "</think>": { ĠYes: 40 + Math.log(3), ĠNo: 40 },
  ĠYes: { "<|im_end|>": 40 },
  ĠMaybe: { "<|im_end|>": 40 },
};

/**
 * A one-layer model with known logits. Its attention finds a marker in the prompt: with `^` the probability of
 * yes is 0.9, with `~` 0.2, and with none 0.5; with `%` it says "Maybe"; with `@` it thinks first; and with the
 * `B` of a lettered question it gives A 0.25 and B 0.75.
 */
export function writeKnownModel(folder: string, options: TinyOptions = {}): string {
  const features = ["plain", ...Object.keys(MARKERS), ...Object.keys(FOLLOWERS)];
  const isMarker = (dimension: number): boolean => (features[dimension] ?? "") in MARKERS;
  const logit = (id: number, dimension: number): number => {
    const [token, feature] = [VOCABULARY[id] as string, features[dimension] ?? ""];
    if (dimension === 0) return token === "ĠYes" || token === "ĠNo" ? 5 : 0;
    // After the final norm, a lone feature has the size √32, and one that shares with "plain" has 4.
    return (MARKERS[feature]?.[token] ?? 0) / 4 + (FOLLOWERS[feature]?.[token] ?? 0) / Math.sqrt(WIDTH);
  };
  const embed = (id: number, dimension: number): number =>
    dimension === Math.max(0, features.indexOf(VOCABULARY[id] as string)) ? Math.sqrt(WIDTH) : 0;
  const path = join(folder, "known.gguf");
  writeGguf(path, metadata("llama", 1, options), [
    tensor("token_embd", [VOCABULARY.length, WIDTH], embed),
    tensor("output", [VOCABULARY.length, WIDTH], logit),
    ones("output_norm"),
    square("blk.0.attn_q", (row, column) => Number(row === WIDTH - 1 && column === 0)),
    square("blk.0.attn_k", (row, column) => (row === WIDTH - 1 && isMarker(column) ? 5 : 0)),
    square("blk.0.attn_v", (row, column) => Number(row === column && isMarker(column))),
    square("blk.0.attn_output", (row, column) => Number(row === column)),
    ...feedForward("blk.0", () => 0),
  ]);
  return path;
}

/** A model with random weights, whose answers turn on every token. The hybrid one, an LFM2, cannot rewind. */
export function writeRandomModel(folder: string, kind: "plain" | "hybrid"): string {
  const random = seededRandom(7);
  const weight = (): number => random() * 0.3;
  const attention = (block: string): Tensor[] =>
    ["q", "k", "v", "output"].map((part) => square(`${block}.attn_${part}`, weight));
  const common = [
    tensor("token_embd", [VOCABULARY.length, WIDTH], weight),
    ...attention("blk.1"),
    ...feedForward("blk.0", weight),
    ...feedForward("blk.1", weight),
  ];
  const path = join(folder, `${kind}.gguf`);
  if (kind === "plain") {
    writeGguf(path, metadata("llama", 2, { prompt: "claim-2" }), [
      ...common,
      ...attention("blk.0"),
      ones("output_norm"),
    ]);
    return path;
  }
  const hybrid = {
    "lfm2.attention.head_count_kv": gguf.ints([0, 1]),
    "lfm2.shortconv.l_cache": gguf.uint(3),
  };
  writeGguf(path, { ...metadata("lfm2", 2, { prompt: "claim-2" }), ...hybrid }, [
    ...common,
    ...["token_embd_norm", "blk.1.attn_q_norm", "blk.1.attn_k_norm"].map(ones),
    tensor("blk.0.shortconv.conv", [WIDTH, 3], random),
    tensor("blk.0.shortconv.in_proj", [3 * WIDTH, WIDTH], weight),
    square("blk.0.shortconv.out_proj", weight),
  ]);
  return path;
}
