import { NORM_EPSILON } from "../architecture";
import type { Linear } from "./merged-weights";
import type { OnnxGraph, Value } from "./onnx-graph";
import { quantizeRows, transposed } from "./quantize";

/** Seven bits: without VNNI, x86 adds two products in 16 bits, which weights of eight would overflow. */
const WEIGHT_LIMIT = 63;

/** How a row is put into bytes: the byte that stands for 0, and the size of one step for each row. */
export interface RowCoding {
  readonly zero: number;
  steps(graph: OnnxGraph, rows: Value): Value;
}

export const SIGNED: RowCoding = {
  zero: 128,
  steps(graph, rows) {
    const lowest = graph.op("Neg", [graph.op("ReduceMin", [rows, [-1]])]);
    return graph.op("Div", [graph.op("Max", [graph.op("ReduceMax", [rows, [-1]]), lowest, 1e-6]), 127]);
  },
};

/** GELU never goes below -0.17, so nearly all the codes can go to positive values. */
export const AFTER_GELU: RowCoding = {
  zero: 24,
  steps: (graph, rows) =>
    graph.op("Max", [graph.op("Div", [graph.op("ReduceMax", [rows, [-1]]), 231]), 0.17 / 24]),
};

/** Each row has a scale of its own, so that no token depends on the others in its run. */
export function toBytes(graph: OnnxGraph, rows: Value, coding: RowCoding): { bytes: Value; steps: Value } {
  const steps = coding.steps(graph, rows);
  const flat = graph.op("Squeeze", [steps, [1]]);
  const zeros = graph.op("Expand", [graph.constant(Uint8Array.of(coding.zero)), graph.op("Shape", [flat])]);
  return { bytes: graph.op("QuantizeLinear", [rows, flat, zeros], { axis: 0 }), steps };
}

/** `rows·weightᵀ` in 8 bits. The bias is left to the caller, who can fuse it with what follows. */
export function product(graph: OnnxGraph, rows: Value, { weight, bias }: Linear, coding = SIGNED): Value {
  const inputs = weight.length / bias.length;
  const codes = new Int8Array(weight.length);
  const scales = quantizeRows(weight, inputs, WEIGHT_LIMIT, codes);
  const { bytes, steps } = toBytes(graph, rows, coding);
  const matrix = graph.constant(transposed(codes, inputs), [inputs, bias.length]);
  const zero = graph.constant(Uint8Array.of(coding.zero), []);
  return graph.op("Mul", [
    graph.op("MatMulIntegerToFloat", [bytes, matrix, 1, graph.constant(scales), zero]),
    steps,
  ]);
}

export function linear(graph: OnnxGraph, rows: Value, weights: Linear, coding = SIGNED): Value {
  return graph.op("Add", [product(graph, rows, weights, coding), graph.constant(weights.bias)]);
}

export function norm(graph: OnnxGraph, rows: Value, { weight, bias }: Linear): Value {
  return graph.op("LayerNormalization", [rows, graph.constant(weight), graph.constant(bias)], {
    epsilon: { float: NORM_EPSILON },
  });
}
