import { join } from "node:path";
import type { Conversion } from "../../install/install-converted";
import { headerOf } from "../../weights/adapter-header";
import { addLowRank } from "../../weights/low-rank";
import { openFile } from "../../weights/open-file";
import { Safetensors } from "../../weights/safetensors";
import { gguf, type Tensor, writeGguf } from "./gguf-writer";
import { type LlamaConfig, modelMetadata, readJson } from "./metadata";

const GGUF_NAMES: Readonly<Record<string, string>> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

function ggufName(name: string): string {
  const parts = name.split(".");
  return `${parts[1] === "layers" ? `blk.${parts[2]}.` : ""}${GGUF_NAMES[parts.at(-2) as string]}.weight`;
}

/** llama.cpp rotates neighbouring rows of a head, where the hub's weights pair its two halves. */
function interleaveHalves(head: Float32Array, width: number): Float32Array {
  const result = new Float32Array(head.length);
  const rows = head.length / width;
  for (let row = 0; row < rows; row++) {
    const source = (row % 2) * (rows / 2) + (row >> 1);
    result.set(head.subarray(source * width, (source + 1) * width), row * width);
  }
  return result;
}

function* mergedSlices(
  name: string,
  base: Safetensors,
  adapter: Safetensors | undefined,
  headRows: number,
): Iterable<Float32Array> {
  const [rows = 0, width = 1] = base.tensors.get(name)?.shape ?? [];
  const stem = name.replace(/weight$/, "");
  const a = adapter?.tensors.has(`${stem}a`) ? adapter.read(`${stem}a`) : undefined;
  for (let row = 0; row < rows; row += headRows) {
    const count = Math.min(headRows, rows - row);
    const slice = base.read(name, row * width, count * width);
    if (adapter && a) {
      const rank = a.length / width;
      addLowRank(slice, width, a, adapter.read(`${stem}b`, row * rank, count * rank));
    }
    yield /[qk]_proj/.test(name) ? interleaveHalves(slice, width) : slice;
  }
}

/** Writes a Q8_0 GGUF, with the adapter merged in and only the layers that it keeps. It blocks, so it is run in a worker. */
export function convertToGguf(
  { folder, adapterPath, outPath, catalogueFile }: Omit<Conversion, "kind">,
  onProgress?: (done: number, total: number) => void,
): void {
  const config = readJson<LlamaConfig>(folder, "config");
  const base = new Safetensors(openFile(join(folder, "model.safetensors")));
  const adapter = adapterPath === undefined ? undefined : new Safetensors(openFile(adapterPath));
  const headRows = config.hidden_size / config.num_attention_heads;
  const { layers, prompt } = adapter
    ? headerOf(adapter)
    : { layers: config.num_hidden_layers, prompt: "chat" };
  const kept = [...base.tensors].filter(
    ([name]) => Number(/^model\.layers\.(\d+)/.exec(name)?.[1] ?? 0) < layers,
  );
  const tensors = kept.map(
    ([name, { shape }]): Tensor => ({
      name: ggufName(name),
      shape,
      quantized: shape.length > 1,
      slices: () => mergedSlices(name, base, adapter, headRows),
    }),
  );
  const ours = {
    "yeanay.file": gguf.text(catalogueFile),
    "yeanay.prompt": gguf.text(prompt),
  };
  try {
    writeGguf(
      outPath,
      { ...modelMetadata(folder, { ...config, num_hidden_layers: layers }), ...ours },
      tensors,
      onProgress,
    );
  } finally {
    base.close();
    adapter?.close();
  }
}
