import { EngineError } from "../../calls/messages";
import type { OnnxRuntime } from "../engine/network";

export type RuntimeName = "native" | "wasm";

/** The runtime that is asked for. Without a wish it is the native one, or WebAssembly where that has no build. */
export async function loadRuntime(
  wanted: RuntimeName | undefined,
  threads: number,
): Promise<{ name: RuntimeName; runtime: OnnxRuntime }> {
  try {
    if (wanted !== "wasm") return { name: "native", runtime: await import("onnxruntime-node") };
  } catch (error) {
    if (wanted) throw missing("onnxruntime-node", error);
  }
  const runtime = await import("onnxruntime-web").catch((error) => {
    throw missing("onnxruntime-node onnxruntime-web", error);
  });
  runtime.env.wasm.numThreads = threads;
  return { name: "wasm", runtime };
}

function missing(packages: string, error: unknown): EngineError {
  return new EngineError(
    "not_installed",
    `ONNX Runtime could not be loaded. Run "npm install ${packages}". ${(error as Error).message}`,
  );
}
