import { fileURLToPath } from "node:url";
import type { Options } from "tsup";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The scripts that run in a process of their own. They are ESM whichever way the package was loaded. */
export function workers(outDir: string): Options {
  return {
    entry: ["encoder-engine", "gguf-engine", "convert"].map((name) => here(`src/workers/${name}.ts`)),
    outDir,
    format: "esm",
    target: "node20",
    splitting: false,
    external: ["node-llama-cpp", "onnxruntime-node", "onnxruntime-web"],
  };
}

/** `@yeanay/builtin/web` and its worker, as ESM alone. `outDir` must lie beside `assets`. */
export function web(outDir: string): Options[] {
  const browser = { outDir, format: "esm", platform: "browser", target: "es2023", splitting: false } as const;
  return [
    {
      ...browser,
      entry: { web: here("src/web.ts"), "workers/web-engine": here("src/workers/web-engine.ts") },
    },
    {
      ...browser,
      entry: { web: here("src/web.ts") },
      dts: { only: true, compilerOptions: { incremental: false, tsBuildInfoFile: undefined } },
    },
  ];
}

export default workers(here("dist/workers"));
