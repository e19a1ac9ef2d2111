import { PbfWriter } from "pbf";
import { bytesOf } from "../../weights/byte-source";

/** The name of a tensor in a graph. */
export type Value = string;
type Data = Float32Array | Int8Array | Int16Array | Uint8Array | BigInt64Array;
type Attributes = Readonly<Record<string, number | { float: number } | readonly number[]>>;
/** A protobuf message, as fields by their numbers in onnx.proto. */
type Fields = readonly (readonly [number, number | string | Uint8Array | { float: number }])[];

const ELEMENT_TYPES = {
  Float32Array: 1,
  Uint8Array: 2,
  Int8Array: 3,
  Int16Array: 5,
  Int32Array: 6,
  BigInt64Array: 7,
};
export const FLOAT = ELEMENT_TYPES.Float32Array;
const ATTRIBUTE_TYPES = { float: 1, int: 2, ints: 7 };
const RUNTIME_DOMAIN = "com.microsoft";
/** ONNX Runtime's own operators, which are not in the standard. */
const FUSED = new Set(["BiasGelu", "FusedMatMul", "MatMulIntegerToFloat"]);

function encode(fields: Fields): Uint8Array {
  const writer = new PbfWriter();
  for (const [field, value] of fields) {
    if (typeof value === "number") writer.writeVarintField(field, value);
    else if (typeof value === "string") writer.writeStringField(field, value);
    else if ("float" in value) writer.writeFloatField(field, value.float);
    else writer.writeBytesField(field, value);
  }
  return writer.finish();
}

function repeated(field: number, values: readonly Fields[number][1][]): Fields {
  return values.map((value) => [field, value]);
}

function attribute(name: string, value: Attributes[string]): Uint8Array {
  if (typeof value === "number")
    return encode([
      [1, name],
      [3, value],
      [20, ATTRIBUTE_TYPES.int],
    ]);
  if ("float" in value)
    return encode([
      [1, name],
      [2, value],
      [20, ATTRIBUTE_TYPES.float],
    ]);
  return encode([[1, name], ...repeated(8, value), [20, ATTRIBUTE_TYPES.ints]]);
}

function valueInfo(
  name: string,
  type: keyof typeof ELEMENT_TYPES,
  shape?: readonly (string | number)[],
): Uint8Array {
  const dimensions = shape?.map((size) => encode([[typeof size === "number" ? 1 : 2, size]]));
  const tensor = encode([
    [1, ELEMENT_TYPES[type]],
    ...repeated(2, dimensions ? [encode(repeated(1, dimensions))] : []),
  ]);
  return encode([
    [1, name],
    [2, encode([[1, tensor]])],
  ]);
}

/** Writes an ONNX model, an operator at a time. */
export class OnnxGraph {
  readonly #fields: Fields[number][] = [[2, "yeanay"]];
  #values = 0;

  input(name: string, type: "Float32Array" | "Int32Array", shape: readonly (string | number)[]): Value {
    this.#fields.push([11, valueInfo(name, type, shape)]);
    return name;
  }

  output(name: string, type: "Float32Array" | "Uint8Array", value: Value): void {
    this.#node("Identity", [value], [name], {});
    this.#fields.push([12, valueInfo(name, type)]);
  }

  constant(data: Data, shape: readonly number[] = [data.length]): Value {
    const name = this.#newName();
    const type = ELEMENT_TYPES[data[Symbol.toStringTag]];
    this.#fields.push([5, encode([...repeated(1, shape), [2, type], [8, name], [9, bytesOf(data)]])]);
    return name;
  }

  /** A number among the inputs is a float, and an array a list of axes or sizes. */
  op(
    type: string,
    inputs: readonly (Value | number | readonly number[])[],
    attributes: Attributes = {},
  ): Value {
    const name = this.#newName();
    this.#node(type, inputs, [name], attributes);
    return name;
  }

  split<const Sizes extends readonly number[]>(
    value: Value,
    sizes: Sizes,
    axis: number,
  ): { [At in keyof Sizes]: Value } {
    const names = sizes.map(() => this.#newName());
    this.#node("Split", [value, sizes], names, { axis });
    return names as { [At in keyof Sizes]: Value };
  }

  toBytes(): Uint8Array {
    const operatorSets = [
      encode([[2, 21]]),
      encode([
        [1, RUNTIME_DOMAIN],
        [2, 1],
      ]),
    ];
    return encode([[1, 10], ...repeated(8, operatorSets), [7, encode(this.#fields)]]);
  }

  #newName(): Value {
    return `v${this.#values++}`;
  }

  #node(
    type: string,
    inputs: Parameters<OnnxGraph["op"]>[1],
    outputs: readonly Value[],
    attributes: Attributes,
  ): void {
    const names = inputs.map((input) => {
      if (typeof input === "string") return input;
      return typeof input === "number"
        ? this.constant(Float32Array.of(input), [])
        : this.constant(BigInt64Array.from(input, BigInt));
    });
    const written = Object.entries(attributes).map(([name, value]) => attribute(name, value));
    const domain = FUSED.has(type) ? RUNTIME_DOMAIN : "";
    this.#fields.push([
      1,
      encode([
        ...repeated(1, names),
        ...repeated(2, outputs),
        [4, type],
        ...repeated(5, written),
        [7, domain],
      ]),
    ]);
  }
}
