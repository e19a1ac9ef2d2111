import { findGgufModel, type GgufModelName } from "../../providers/builtin/src/gguf-catalogue";
import { resolveCacheDir } from "../../providers/builtin/src/install/cache-dir";
import { ggufPath, installGguf } from "../../providers/builtin/src/install/install-gguf";

/** The file of a catalogue model, installed into the user's cache if it is not there yet. */
export async function installedModelPath(name: GgufModelName): Promise<string> {
  const model = findGgufModel(name);
  if (!model) throw new Error(`${name} is not in the catalogue.`);
  const cacheDir = resolveCacheDir(undefined);
  await installGguf(model, cacheDir, { fetch, signal: new AbortController().signal, onProgress: () => {} });
  return ggufPath(model, cacheDir);
}

/** A stock chat model for real servers to load: `YEANAY_TEST_GGUF`, else the catalogue's smallest. */
export async function chatModelPath(): Promise<string> {
  return process.env.YEANAY_TEST_GGUF ?? installedModelPath("smollm2-360m");
}
