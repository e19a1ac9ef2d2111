import {
  type ConvertedModelName,
  findConvertedModel,
} from "../../providers/builtin/src/catalogue/converted-models";
import { resolveCacheDir } from "../../providers/builtin/src/install/cache-dir";
import { installConverted, installedPath } from "../../providers/builtin/src/install/install-converted";

/** The file of a catalogue model, installed into the user's cache if it is not there yet. */
export async function installedModelPath(name: ConvertedModelName): Promise<string> {
  const model = findConvertedModel(name);
  if (!model) throw new Error(`${name} is not in the catalogue.`);
  const cacheDir = resolveCacheDir(undefined);
  await installConverted(model, cacheDir, {
    fetch,
    signal: new AbortController().signal,
    onProgress: () => {},
  });
  return installedPath(model, cacheDir);
}

/** A stock chat model for real servers to load: `YEANAY_TEST_GGUF`, else the catalogue's smallest. */
export async function chatModelPath(): Promise<string> {
  return process.env.YEANAY_TEST_GGUF ?? installedModelPath("smollm2-360m");
}
