import type { Safetensors } from "../../weights/safetensors";
import { COLUMNS, HEAD_WIDTH, HEADS, POSITION_ROWS, RELATIONS } from "../architecture";
import { SIGNED, toBytes } from "./dense";
import { FLOAT, type OnnxGraph, type Value } from "./onnx-graph";
import { quantizeRows } from "./quantize";

/** Looks up rows of a layer's position table, as [head, row, column]. */
export type PositionTable = (rows: Value) => Value;

export interface Positions {
  readonly queries: PositionTable;
  readonly keys: PositionTable;
}

/** What each token takes from its own segment, and the log of its weight beside other keys: [head, token, …]. */
export interface Within {
  readonly mixed: Value;
  readonly mass: Value;
}

const TRANSPOSED = { transB: 1 };

/** Kept in 16 bits, which saves 17 MB. */
export function positionTable(graph: OnnxGraph, values: Float32Array): PositionTable {
  const codes = new Int16Array(values.length);
  const [scale = 0] = quantizeRows(values, values.length, 32_767, codes);
  const table = graph.constant(codes, [HEADS, POSITION_ROWS, HEAD_WIDTH]);
  return (rows) =>
    graph.op("Mul", [
      graph.op("Cast", [graph.op("Gather", [table, rows], { axis: 1 })], { to: FLOAT }),
      scale,
    ]);
}

/** DeBERTa's attention inside each segment. It declares the inputs that `segmentFeeds()` fills. */
export function attentionWithin(graph: OnnxGraph): (qkv: Value, positions: Positions) => Within {
  const padded = graph.input("padded", "Int32Array", ["segments", "length"]);
  const unpadded = graph.input("unpadded", "Int32Array", ["tokens"]);
  const padding = graph.input("padding", "Float32Array", ["segments", 1, "length"]);
  const keyRows = graph.input("keyRows", "Int32Array", ["offsets"]);
  const queryRows = graph.input("queryRows", "Int32Array", ["offsets"]);
  const grid = graph.op("Shape", [padded]);
  const length = graph.op("Slice", [grid, [1], [2]]);
  const start = graph.op("Sub", [length, [1]]);
  const stride = graph.op("Add", [length, start]);
  const end = graph.op("Add", [start, graph.op("Mul", [length, stride])]);
  const byOffset = graph.op("Concat", [[HEADS], graph.op("Slice", [grid, [0], [1]]), [-1]], { axis: 0 });
  const byPosition = graph.op("Concat", [[HEADS], grid, [-1]], { axis: 0 });

  /** Scores by offset become scores by position when their rows are read one column shorter. */
  function positionScores(tokens: Value, table: Value): Value {
    const flat = graph.op("Reshape", [graph.op("FusedMatMul", [tokens, table], TRANSPOSED), byOffset]);
    const skewed = graph.op("Reshape", [graph.op("Slice", [flat, start, end, [2]]), byPosition]);
    return graph.op("Slice", [skewed, [0], length, [3]]);
  }

  return (qkv, positions) => {
    const rows = graph.op(
      "Gather",
      [graph.op("Transpose", [qkv], { perm: [1, 0, 2] }), graph.op("Reshape", [padded, [-1]])],
      { axis: 1 },
    );
    const flat = graph.split(rows, [HEADS, HEADS, HEADS], 0);
    const [q, k, v] = flat.map((part) => graph.op("Reshape", [part, byPosition])) as [Value, Value, Value];
    const fromPlace = graph.op("Transpose", [positionScores(flat[1], positions.queries(queryRows))], {
      perm: [0, 1, 3, 2],
    });
    const terms = [
      graph.op("FusedMatMul", [q, k], TRANSPOSED),
      positionScores(flat[0], positions.keys(keyRows)),
      fromPlace,
      padding,
    ];
    const scores = terms.reduce((sum, term) => graph.op("Add", [sum, term]));
    const weights = graph.op("Softmax", [scores]);
    const mass = graph.op("Sub", [
      graph.op("ReduceMax", [scores, [-1]]),
      graph.op("Log", [graph.op("ReduceMax", [weights, [-1]])]),
    ]);
    const packed = (value: Value, width: number): Value =>
      graph.op("Gather", [graph.op("Reshape", [value, [HEADS, -1, width]]), unpadded], { axis: 1 });
    return { mixed: packed(graph.op("MatMul", [weights, v]), HEAD_WIDTH), mass: packed(mass, 1) };
  };
}

/**
 * Adds the earlier pieces, with two products and a softmax. All that does not depend on both a query and a key
 * rides in extra columns, and one extra key stands for the token's own segment; see `COLUMNS`.
 */
export function attendAcross(
  graph: OnnxGraph,
  { layer, queries, within, reader }: { layer: number; queries: Value; within: Within; reader: Value },
  adapter: Safetensors,
): Value {
  const learnt = (name: string, shape: readonly number[]): Value => {
    const both = graph.constant(adapter.read(`layers.${layer}.relations.${name}`), [HEADS, 2, ...shape]);
    return graph.op("Gather", [both, reader], { axis: 1 });
  };
  const [keys, values] = ["keys", "values"].map((name) =>
    graph.input(`${name}${layer}`, "Float32Array", ["seen", HEADS, COLUMNS.width]),
  ) as [Value, Value];
  const byRelation = graph.op("Add", [
    graph.op("FusedMatMul", [queries, learnt("keys", [RELATIONS, HEAD_WIDTH])], TRANSPOSED),
    learnt("biases", [1, RELATIONS]),
  ]);
  const ones = graph.op("Expand", [1, graph.op("Shape", [within.mass])]);
  const widened = graph.op("Concat", [queries, ones, within.mass, byRelation], { axis: 2 });
  // The window lies token by token, so that a piece can be added to it in place.
  const weights = graph.op("Softmax", [
    graph.op("FusedMatMul", [widened, keys], { ...TRANSPOSED, transBatchB: 1 }),
  ]);
  const mixed = graph.op("FusedMatMul", [weights, values], { transBatchB: 1 });
  const [across, , ownShare, shares] = graph.split(mixed, [HEAD_WIDTH, 1, 1, RELATIONS], 2);
  const ofRelations = graph.op("MatMul", [shares, learnt("values", [RELATIONS, HEAD_WIDTH])]);
  return graph.op("Add", [graph.op("Add", [across, ofRelations]), graph.op("Mul", [within.mixed, ownShare])]);
}

/** Gives out what later segments will see of a piece, in 8 bits: [token, key or value, head, column]. */
export function outputMemory(
  graph: OnnxGraph,
  { layer, qkv, places }: { layer: number; qkv: Value; places: Value },
  positions: Positions,
): void {
  const tokens = graph.op("Slice", [
    qkv,
    [0, HEADS],
    graph.op("Concat", [graph.op("Shape", [places]), [3 * HEADS]], { axis: 0 }),
    [0, 1],
  ]);
  const [keys, values] = graph.split(tokens, [HEADS, HEADS], 1);
  const placed = (table: PositionTable): Value => graph.op("Transpose", [table(places)], { perm: [1, 0, 2] });
  const both = graph.op("Concat", [graph.op("Add", [keys, placed(positions.keys)]), values], { axis: 1 });
  const { bytes, steps } = toBytes(graph, graph.op("Reshape", [both, [-1, HEAD_WIDTH]]), SIGNED);
  graph.output(`bytes${layer}`, "Uint8Array", bytes);
  graph.output(`steps${layer}`, "Float32Array", steps);
  graph.output(
    `biases${layer}`,
    "Float32Array",
    graph.op("ReduceSum", [graph.op("Mul", [keys, placed(positions.queries)]), [-1]]),
  );
}
