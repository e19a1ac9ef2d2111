import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gguf } from "@huggingface/gguf";
import { expect, test } from "vitest";
import {
  type ConvertedModel,
  installedName,
} from "../../../providers/builtin/src/catalogue/converted-models";
import { convertToGguf } from "../../../providers/builtin/src/gguf/convert/convert";
import { quantizeQ8 } from "../../../providers/builtin/src/gguf/convert/quantize";
import { claimPrompt } from "../../../providers/builtin/src/gguf/readout/claim-readout";
import { installConverted, installedPath } from "../../../providers/builtin/src/install/install-converted";
import { ADAPTER_HEADER, safetensors } from "../../support/safetensors";
import { scratchFolder } from "../../support/tiny-model";

const folder = scratchFolder();
const WIDTH = 32;
const QUERY = "model.layers.0.self_attn.q_proj";

const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const HUB_FILES = {
  // The first column of each row is 127, so the Q8_0 scale is 1 and the bytes are the values.
  "model.safetensors": safetensors({
    "model.norm.weight": [[WIDTH], (row) => row],
    "model.layers.1.input_layernorm.weight": [[WIDTH], () => 1],
    [`${QUERY}.weight`]: [[8, WIDTH], (row, column) => (column === 0 ? 127 : row)],
  }),
  "config.json": json({
    ...Object.fromEntries(
      [
        "max_position_embeddings",
        "intermediate_size",
        "num_key_value_heads",
        "rope_theta",
        "rms_norm_eps",
        "bos_token_id",
        "eos_token_id",
      ].map((key) => [key, 1]),
    ),
    num_hidden_layers: 2,
    hidden_size: WIDTH,
    num_attention_heads: 8,
  }),
  "tokenizer.json": json({
    model: { vocab: { b: 1, "<s>": 0 }, merges: ["b b"] },
    added_tokens: [{ id: 0 }],
  }),
  "tokenizer_config.json": json({ chat_template: "{{ messages }}" }),
};

async function secondColumn(path: string): Promise<number[]> {
  const { tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
  const start = Number(
    tensorDataOffset + (tensorInfos.find(({ name }) => name === "blk.0.attn_q.weight")?.offset ?? -1n),
  );
  return Array.from({ length: 8 }, (_, row) => readFileSync(path).readInt8(start + row * 34 + 3));
}

test("a catalogue model is downloaded and converted, and only the GGUF is kept", async () => {
  const [weights, ...support] = Object.entries(HUB_FILES).map(([name, bytes]) => ({
    name,
    bytes: bytes.length,
    sha256: createHash("sha256").update(bytes).digest("hex"),
  }));
  const model = {
    name: "tiny",
    kind: "gguf",
    installedBytes: 1,
    base: { repository: "a/b", revision: "c", weights, support },
  } as unknown as ConvertedModel;
  const cacheDir = folder();
  const stages = new Set<string>();
  await installConverted(model, cacheDir, {
    fetch: async (url) =>
      new Response(new Uint8Array(HUB_FILES[String(url).split("/").at(-1) as keyof typeof HUB_FILES])),
    signal: new AbortController().signal,
    onProgress: ({ stage }) => stages.add(stage),
  });
  const path = installedPath(model, cacheDir);
  expect([...stages]).toEqual(["download", "convert"]);
  expect(readdirSync(dirname(path))).toEqual([installedName(model)]);
  expect((await gguf(path, { allowLocalFile: true })).metadata).toMatchObject({
    "tokenizer.ggml.tokens": ["<s>", "b"],
    "yeanay.prompt": "chat",
  });
  // Each head of four rows has its halves interleaved.
  expect(await secondColumn(path)).toEqual([0, 2, 1, 3, 4, 6, 5, 7]);
});

test("an adapter is merged as W + b·a, into the layers that it keeps", async () => {
  const hub = folder();
  for (const [name, bytes] of Object.entries(HUB_FILES)) writeFileSync(join(hub, name), bytes);
  const [adapterPath, outPath] = [join(hub, "adapter"), join(hub, "out.gguf")];
  writeFileSync(
    adapterPath,
    safetensors(
      {
        [`${QUERY}.a`]: [[2, WIDTH], (rank, column) => (column === 1 ? ([10, -1][rank] ?? 0) : 0)],
        [`${QUERY}.b`]: [[8, 2], (row, rank) => (rank === 0 ? row : 20)],
      },
      ADAPTER_HEADER,
    ),
  );
  convertToGguf({ folder: hub, adapterPath, outPath, catalogueFile: "" });
  expect(await secondColumn(outPath)).toEqual([0, 2, 1, 3, 4, 6, 5, 7].map((row) => row + 10 * row - 20));
  const { metadata, tensorInfos } = await gguf(outPath, { allowLocalFile: true });
  expect(metadata).toMatchObject({ "llama.block_count": 1, "yeanay.prompt": "claim-2" });
  expect(tensorInfos.filter(({ name }) => name.startsWith("blk."))).toHaveLength(1);
});

test("Q8_0 stores a float16 scale and rounds halves away from zero", () => {
  const block = quantizeQ8(
    Float32Array.from({ length: 32 }, (_, at) => [-254, 1, -1, 0.9, -0.9, 5][at] ?? 0),
  );
  expect(block.readUInt16LE(0)).toBe(0x4000);
  expect([...new Int8Array(block.subarray(2, 8))]).toEqual([-127, 1, -1, 0, 0, 3]);
  expect(quantizeQ8(new Float32Array(32)).every((byte) => byte === 0)).toBe(true);
});

test.each([
  ["Someone answers.", "Someone answers ?"],
  [" Someone\nanswers", "Someone answers ?"],
  ["Quelqu'un répond\u00a0?", "Quelqu'un répond ?"],
  ['Someone says "halt"', 'Someone says "halt" ?'],
] as const)("yeanay-360m is asked %j in the words of its training", (statement, claim) => {
  const messages = [
    { role: "assistant", name: "Mira", content: "Halt!\n\nWho goes there?" },
    { role: "user", content: "A friend." },
  ];
  expect(
    claimPrompt({ kind: "chat", messages }, statement)
      .map(({ text }) => text)
      .join(""),
  ).toBe(`<|im_start|>user\nMira: Halt! Who goes there?\nUser: A friend.\n<|im_end|>\nClaim: ${claim}`);
});
