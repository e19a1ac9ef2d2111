import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  root: here("../public"),
  base: "./",
  define: { HUB: JSON.stringify(process.env.HF_ENDPOINT) ?? "undefined" },
  resolve: { tsconfigPaths: true, alias: { "./call.js": here("call.ts") } },
  worker: { format: "es" },
  build: { outDir: here("dist"), emptyOutDir: true },
  preview: {
    host: "127.0.0.1",
    port: 4647,
    // With these, the model may use several threads. It works without them, on one.
    headers: { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" },
  },
});
