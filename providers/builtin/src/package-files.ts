import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { ProviderError } from "yeanay/provider";

// The `imports` field of package.json finds these from the sources and from either package's build.
const own = createRequire(import.meta.url ?? process.execPath);

// Each is spelt out, so that a tool which copies a server's files, such as Next.js, finds it and what it imports.
const WORKERS = {
  "encoder-engine": () => own.resolve("#workers/encoder-engine"),
  "gguf-engine": () => own.resolve("#workers/gguf-engine"),
  convert: () => own.resolve("#workers/convert"),
};

export type WorkerName = keyof typeof WORKERS;

export function workerPath(name: WorkerName): string {
  return found(WORKERS[name]);
}

export function assetPath(name: string): string {
  return found(() => own.resolve(`#assets/${name}`));
}

function found(resolve: () => string): string {
  try {
    const path = resolve();
    if (existsSync(path)) return path;
  } catch {
    // A bundle has neither the field nor the files.
  }
  throw new ProviderError(
    "not_installed",
    "@yeanay/builtin cannot find its own files, so it was bundled or only partly copied. Mark it as external, and deploy its whole folder: see docs/deployment.md in the yeanay package.",
  );
}
