import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { LlamaModel } from "node-llama-cpp";

export const PEER_VERSION = "3.22.3";

/** Installs the node-llama-cpp that has `decide()` in a scratch folder, and gives its entry's URL. */
export function installPeerEngine(): string {
  const folder = join(tmpdir(), `yeanay-bench-node-llama-cpp-${PEER_VERSION}`);
  const entry = join(folder, "node_modules/node-llama-cpp/dist/index.js");
  if (!existsSync(entry)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), "{}");
    const binary = {
      darwin: process.arch === "arm64" ? "mac-arm64-metal" : "mac-x64",
      win32: `win-${process.arch}`,
    }[process.platform as string];
    const packages = ["node-llama-cpp", `@node-llama-cpp/${binary ?? `linux-${process.arch}`}`].map(
      (name) => `${name}@${PEER_VERSION}`,
    );
    execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--omit=optional", ...packages], {
      cwd: folder,
      stdio: "inherit",
    });
  }
  return pathToFileURL(entry).href;
}

export type LlamaCpp = typeof import("node-llama-cpp");

export async function loadOnPeerEngine(
  modelPath: string,
  threads = availableParallelism(),
): Promise<{ llamaCpp: LlamaCpp; model: LlamaModel }> {
  const llamaCpp: LlamaCpp = await import(installPeerEngine());
  const llama = await llamaCpp.getLlama({
    gpu: false,
    build: "never",
    maxThreads: threads,
    logLevel: llamaCpp.LlamaLogLevel.error,
  });
  return { llamaCpp, model: await llama.loadModel({ modelPath, defaultContextFlashAttention: true }) };
}
