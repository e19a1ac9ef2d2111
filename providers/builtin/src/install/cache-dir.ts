import { resolve } from "node:path";
import envPaths from "env-paths";

/** Where models are kept: the option, else `YEANAY_CACHE_DIR`, else the user's cache folder. */
export function resolveCacheDir(cacheDir: string | undefined): string {
  return resolve(
    cacheDir ?? (process.env.YEANAY_CACHE_DIR?.trim() || envPaths("yeanay", { suffix: "" }).cache),
  );
}
