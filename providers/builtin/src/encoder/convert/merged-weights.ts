import { addLowRank } from "../../weights/low-rank";
import type { Safetensors } from "../../weights/safetensors";
import { HEAD_WIDTH, HEADS, NORM_EPSILON, POSITION_ROWS, WIDTH } from "../architecture";

/** The base's matrices that make up each of ours, one below the other. */
const MATRICES = {
  qkv: ["attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"],
  out: ["attention.output.dense"],
  up: ["intermediate.dense"],
  down: ["output.dense"],
} as const;

export type MatrixName = keyof typeof MATRICES;

export interface Linear {
  /** A row for each output. */
  readonly weight: Float32Array;
  readonly bias: Float32Array;
}

/** Three terms make up an attention score. Their scale is folded into the queries. */
const QUERY_SCALE = 1 / Math.sqrt(3 * HEAD_WIDTH);

/** The base's weights with the adapter's added. */
export class MergedWeights {
  readonly adapter: Safetensors;
  readonly #base: Safetensors;
  readonly #positionTable: Float32Array;

  constructor(base: Safetensors, adapter: Safetensors) {
    this.#base = base;
    this.adapter = adapter;
    const table = base.read("deberta.encoder.rel_embeddings.weight");
    this.#positionTable = normalised(table, this.unadapted("deberta.encoder.LayerNorm"));
  }

  unadapted(name: string): Linear {
    return { weight: this.#base.read(`${name}.weight`), bias: this.#base.read(`${name}.bias`) };
  }

  dense(layer: number, name: MatrixName): Linear {
    const linear = this.#stacked(layer, name);
    const stem = `layers.${layer}.${name}`;
    if (this.adapter.tensors.has(`${stem}.a`)) {
      const inputs = linear.weight.length / linear.bias.length;
      addLowRank(linear.weight, inputs, this.adapter.read(`${stem}.a`), this.adapter.read(`${stem}.b`));
    }
    return name === "qkv" ? withScaledQueries(linear) : linear;
  }

  /** A layer's queries and keys for each position, as [head, row, column]. The adapter does not touch them. */
  positions(layer: number): { queries: Float32Array; keys: Float32Array } {
    const { weight, bias } = withScaledQueries(this.#stacked(layer, "qkv"));
    const both = new Float32Array(2 * POSITION_ROWS * WIDTH);
    for (let head = 0; head < 2 * HEADS; head++) {
      const block = both.subarray(head * POSITION_ROWS * HEAD_WIDTH, (head + 1) * POSITION_ROWS * HEAD_WIDTH);
      const rows = weight.subarray(head * HEAD_WIDTH * WIDTH, (head + 1) * HEAD_WIDTH * WIDTH);
      project(this.#positionTable, { weight: rows, bias: bias.subarray(head * HEAD_WIDTH) }, block);
    }
    return { queries: both.subarray(0, both.length / 2), keys: both.subarray(both.length / 2) };
  }

  #stacked(layer: number, name: MatrixName): Linear {
    const parts = MATRICES[name].map((part) => this.unadapted(`deberta.encoder.layer.${layer}.${part}`));
    const joined = (field: keyof Linear): Float32Array => {
      const size = (parts[0] as Linear)[field].length;
      const all = new Float32Array(parts.length * size);
      for (const [at, part] of parts.entries()) all.set(part[field], at * size);
      return all;
    };
    return { weight: joined("weight"), bias: joined("bias") };
  }
}

function withScaledQueries(qkv: Linear): Linear {
  for (const values of [qkv.weight, qkv.bias])
    for (let index = 0; index < values.length / 3; index++) (values[index] as number) *= QUERY_SCALE;
  return qkv;
}

function normalised(rows: Float32Array, { weight, bias }: Linear): Float32Array {
  for (let start = 0; start < rows.length; start += WIDTH) {
    const row = rows.subarray(start, start + WIDTH);
    const mean = row.reduce((sum, value) => sum + value) / WIDTH;
    const spread = Math.sqrt(row.reduce((sum, value) => sum + (value - mean) ** 2, 0) / WIDTH + NORM_EPSILON);
    row.set(
      row.map((value, at) => ((value - mean) / spread) * (weight[at] as number) + (bias[at] as number)),
    );
  }
  return rows;
}

/** One head's share of `rows·weightᵀ + bias`. Four outputs at a time is three times as fast as one. */
function project(rows: Float32Array, { weight, bias }: Linear, result: Float32Array): void {
  for (let at = 0; at < result.length; at += 4) {
    const row = Math.floor(at / HEAD_WIDTH) * WIDTH;
    const output = at % HEAD_WIDTH;
    let [a = 0, b = 0, c = 0, d = 0] = bias.subarray(output);
    for (let column = 0, cell = output * WIDTH; column < WIDTH; column++, cell++) {
      const value = rows[row + column] as number;
      a += value * (weight[cell] as number);
      b += value * (weight[cell + WIDTH] as number);
      c += value * (weight[cell + 2 * WIDTH] as number);
      d += value * (weight[cell + 3 * WIDTH] as number);
    }
    result.set([a, b, c, d], at);
  }
}
