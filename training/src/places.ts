import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { MDEBERTA } from "../../providers/builtin/src/catalogue/base-models";
import { resolveCacheDir } from "../../providers/builtin/src/install/cache-dir";

export const TRAINING_FOLDER = fileURLToPath(new URL("..", import.meta.url));

/** Holds the base model, and each run's tokens, checkpoint and adapter. */
export function workFolder(): string {
  return join(resolveCacheDir(undefined), "training");
}

export function baseFolder(): string {
  return join(workFolder(), `base-${MDEBERTA.weights.sha256.slice(0, 12)}`);
}

/** npm runs a script in the repository's root, but a path means what it meant where it was typed. */
export function typedPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

export function pythonPath(): string {
  const path = join(TRAINING_FOLDER, ".venv", "bin", "python");
  if (!existsSync(path)) throw new Error("The trainer is not installed. Run training/install.sh first.");
  return path;
}
