import { SMOLLM2_360M } from "../../providers/builtin/src/catalogue/base-models";

export const ADAPTER_HEADER = { version: 1, base: SMOLLM2_360M.weights.sha256, layers: 1, prompt: "claim-2" };

export function safetensors(
  tensors: Record<string, [number[], (row: number, column: number) => number]>,
  yeanay?: object,
): Buffer {
  let offset = 0;
  const header: Record<string, unknown> = yeanay ? { __metadata__: { yeanay: JSON.stringify(yeanay) } } : {};
  const data = Object.entries(tensors).map(([name, [shape, valueAt]]) => {
    const [rows = 1, columns = 1] = shape;
    const floats = Float32Array.from({ length: rows * columns }, (_, at) =>
      valueAt(Math.floor(at / columns), at % columns),
    );
    header[name] = { dtype: "BF16", shape, data_offsets: [offset, offset + floats.length * 2] };
    offset += floats.length * 2;
    return Buffer.from(Uint16Array.from(new Uint32Array(floats.buffer), (bits) => bits >>> 16).buffer);
  });
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}
