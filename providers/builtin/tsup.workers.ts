import { fileURLToPath } from "node:url";
import type { Options } from "tsup";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The scripts that run in a process of their own. They are ESM whichever way the package was loaded. */
export function workers(outDir: string): Options {
  return {
    entry: { engine: here("src/workers/engine.ts"), convert: here("src/workers/convert.ts") },
    outDir,
    format: "esm",
    target: "node20",
    splitting: false,
    external: ["node-llama-cpp"],
  };
}

export default workers(here("dist/workers"));
