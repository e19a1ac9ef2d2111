import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gguf, type MetadataValue } from "./gguf-writer";

export interface LlamaConfig {
  readonly num_hidden_layers: number;
  readonly max_position_embeddings: number;
  readonly hidden_size: number;
  readonly intermediate_size: number;
  readonly num_attention_heads: number;
  readonly num_key_value_heads: number;
  readonly rope_theta: number;
  readonly rms_norm_eps: number;
  readonly bos_token_id: number;
  readonly eos_token_id: number;
}

interface Tokenizer {
  readonly model: { readonly vocab: Record<string, number>; readonly merges: string[] };
  readonly added_tokens: { readonly id: number }[];
}

const MOSTLY_Q8_0 = 7;
const NORMAL_TOKEN = 1;
const CONTROL_TOKEN = 3;

/** The catalogue pins these files by checksum, so their shape needs no check. */
export function readJson<T>(folder: string, name: string): T {
  return JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
}

/** What llama.cpp needs to know of a SmolLM2 folder. */
export function modelMetadata(folder: string, config: LlamaConfig): Record<string, MetadataValue> {
  const { model, added_tokens } = readJson<Tokenizer>(folder, "tokenizer");
  const tokens = Object.entries(model.vocab)
    .sort(([, a], [, b]) => a - b)
    .map(([token]) => token);
  const controls = new Set(added_tokens.map(({ id }) => id));
  return {
    "general.architecture": gguf.text("llama"),
    "general.file_type": gguf.uint(MOSTLY_Q8_0),
    "general.quantization_version": gguf.uint(2),
    "llama.block_count": gguf.uint(config.num_hidden_layers),
    "llama.context_length": gguf.uint(config.max_position_embeddings),
    "llama.embedding_length": gguf.uint(config.hidden_size),
    "llama.feed_forward_length": gguf.uint(config.intermediate_size),
    "llama.attention.head_count": gguf.uint(config.num_attention_heads),
    "llama.attention.head_count_kv": gguf.uint(config.num_key_value_heads),
    "llama.rope.freq_base": gguf.float(config.rope_theta),
    "llama.attention.layer_norm_rms_epsilon": gguf.float(config.rms_norm_eps),
    "tokenizer.ggml.model": gguf.text("gpt2"),
    "tokenizer.ggml.pre": gguf.text("smollm"),
    "tokenizer.ggml.tokens": gguf.texts(tokens),
    "tokenizer.ggml.token_type": gguf.ints(
      tokens.map((_, id) => (controls.has(id) ? CONTROL_TOKEN : NORMAL_TOKEN)),
    ),
    "tokenizer.ggml.merges": gguf.texts(model.merges),
    "tokenizer.ggml.add_bos_token": gguf.bool(false),
    "tokenizer.ggml.bos_token_id": gguf.uint(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": gguf.uint(config.eos_token_id),
    "tokenizer.chat_template": gguf.text(
      readJson<{ chat_template: string }>(folder, "tokenizer_config").chat_template,
    ),
  };
}
