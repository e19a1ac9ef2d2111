import { createRequire } from "node:module";

// The `imports` field of package.json finds these from the sources and from either package's build.
const { resolve } = createRequire(import.meta.url);

export type WorkerName = "encoder-engine" | "gguf-engine" | "convert";

export function workerPath(name: WorkerName): string {
  return resolve(`#workers/${name}`);
}

export function assetPath(name: string): string {
  return resolve(`#assets/${name}`);
}
