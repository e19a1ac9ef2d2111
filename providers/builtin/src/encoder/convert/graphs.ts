import { CROSS_LAYERS, HEAD_WIDTH, HEADS, LAYERS, LOCAL_LAYERS, WIDTH } from "../architecture";
import { attendAcross, attentionWithin, outputMemory, type Positions, positionTable } from "./attention";
import { AFTER_GELU, linear, norm, product } from "./dense";
import type { MergedWeights } from "./merged-weights";
import { OnnxGraph, type Value } from "./onnx-graph";

/** The first layers: from tokens' embeddings to a state that depends on their own segment alone. */
export function localGraph(weights: MergedWeights, onLayer: () => void): Uint8Array {
  const graph = new OnnxGraph();
  const within = attentionWithin(graph);
  let x = norm(
    graph,
    graph.input("x", "Float32Array", ["tokens", WIDTH]),
    weights.unadapted("deberta.embeddings.LayerNorm"),
  );
  for (let layer = 0; layer < LOCAL_LAYERS; layer++) {
    const { qkv, positions } = beginLayer(graph, weights, layer, x);
    x = finishLayer(graph, weights, layer, { x, mixed: within(qkv, positions).mixed });
    onLayer();
  }
  graph.output("y", "Float32Array", x);
  return graph.toBytes();
}

/**
 * The other layers, for one piece or for many claims. It gives the memory of as many tokens as there are `places`,
 * and log-odds for the tokens in `judged`. A claim's are the mean of its tokens'.
 */
export function crossGraph(weights: MergedWeights, onLayer: () => void): Uint8Array {
  const { adapter } = weights;
  const graph = new OnnxGraph();
  const within = attentionWithin(graph);
  const places = graph.input("places", "Int32Array", ["kept"]);
  const judged = graph.input("judged", "Int32Array", ["judged"]);
  const reader = graph.input("reader", "Int32Array", []);
  const marks = adapter.read("marks");
  const marked = graph.op("Gather", [
    graph.constant(marks, [marks.length / WIDTH, WIDTH]),
    graph.input("marks", "Int32Array", ["tokens"]),
  ]);
  let x = graph.op("Add", [graph.input("x", "Float32Array", ["tokens", WIDTH]), marked]);
  for (const layer of CROSS_LAYERS) {
    const { qkv, positions } = beginLayer(graph, weights, layer, x);
    outputMemory(graph, { layer, qkv, places }, positions);
    // Of the last layer, a piece needs only its memory.
    const needed = (value: Value, axis: number): Value =>
      layer === LAYERS - 1 ? graph.op("Gather", [value, judged], { axis }) : value;
    const { mixed, mass } = within(qkv, positions);
    const queries = graph.op("Transpose", [graph.op("Slice", [needed(qkv, 0), [0], [HEADS], [1]])], {
      perm: [1, 0, 2],
    });
    const own = { mixed: needed(mixed, 1), mass: needed(mass, 1) };
    const across = attendAcross(graph, { layer, queries, within: own, reader }, adapter);
    x = finishLayer(graph, weights, layer, { x: needed(x, 0), mixed: across });
    onLayer();
  }
  // Not a matrix product, whose rounding depends on how many rows there are.
  const sums = graph.op("ReduceSum", [
    graph.op("Mul", [x, graph.constant(adapter.read("head.weight"))]),
    [-1],
  ]);
  graph.output("logOdds", "Float32Array", graph.op("Add", [sums, graph.constant(adapter.read("head.bias"))]));
  return graph.toBytes();
}

function beginLayer(
  graph: OnnxGraph,
  weights: MergedWeights,
  layer: number,
  x: Value,
): { qkv: Value; positions: Positions } {
  const { queries, keys } = weights.positions(layer);
  return {
    qkv: graph.op("Reshape", [linear(graph, x, weights.dense(layer, "qkv")), [-1, 3 * HEADS, HEAD_WIDTH]]),
    positions: { queries: positionTable(graph, queries), keys: positionTable(graph, keys) },
  };
}

function finishLayer(
  graph: OnnxGraph,
  weights: MergedWeights,
  layer: number,
  { x, mixed }: { x: Value; mixed: Value },
): Value {
  const added = (rows: Value, more: Value, name: string): Value =>
    norm(
      graph,
      graph.op("Add", [rows, more]),
      weights.unadapted(`deberta.encoder.layer.${layer}.${name}.LayerNorm`),
    );
  const heads = graph.op("Reshape", [graph.op("Transpose", [mixed], { perm: [1, 0, 2] }), [-1, WIDTH]]);
  const attended = added(x, linear(graph, heads, weights.dense(layer, "out")), "attention.output");
  const up = weights.dense(layer, "up");
  const inner = graph.op("BiasGelu", [product(graph, attended, up), graph.constant(up.bias)]);
  return added(attended, linear(graph, inner, weights.dense(layer, "down"), AFTER_GELU), "output");
}
