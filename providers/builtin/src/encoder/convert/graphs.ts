import { CROSS_LAYERS, HEAD_WIDTH, HEADS, LAYERS, LOCAL_LAYERS, WIDTH } from "../architecture";
import { attendAcross, attentionWithin, outputMemory, type Positions, positionTable } from "./attention";
import { AFTER_GELU, exactLinear, linear, norm, product } from "./dense";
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
 * and the log-odds at the tokens in `firsts`.
 */
export function crossGraph(weights: MergedWeights, onLayer: () => void): Uint8Array {
  const { adapter } = weights;
  const graph = new OnnxGraph();
  const within = attentionWithin(graph);
  const places = graph.input("places", "Int32Array", ["kept"]);
  const firsts = graph.input("firsts", "Int32Array", ["segments"]);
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
    // Only a claim's first token is read in the end, so the last layer skips the others.
    const needed = (value: Value, axis: number): Value =>
      layer === LAYERS - 1 ? graph.op("Gather", [value, firsts], { axis }) : value;
    const { mixed, mass } = within(qkv, positions);
    const queries = graph.op("Transpose", [graph.op("Slice", [needed(qkv, 0), [0], [HEADS], [1]])], {
      perm: [1, 0, 2],
    });
    const own = { mixed: needed(mixed, 1), mass: needed(mass, 1) };
    const across = attendAcross(graph, { layer, queries, within: own, reader }, adapter);
    x = finishLayer(graph, weights, layer, { x: needed(x, 0), mixed: across });
    onLayer();
  }
  const pooled = graph.op("Gelu", [exactLinear(graph, x, weights.unadapted("pooler.dense"))]);
  const head = { weight: adapter.read("head.weight"), bias: adapter.read("head.bias") };
  graph.output("logOdds", "Float32Array", exactLinear(graph, pooled, head));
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
