import { functionSchema, parseOptions } from "yeanay/internal";
import type { Progress } from "yeanay/provider";
import * as z from "zod/mini";
import { resolveCacheDir } from "../install/cache-dir";
import { downloadFetch } from "../install/hub-fetch";

export interface CatalogueOptions {
  /** Where models are kept. Default: `YEANAY_CACHE_DIR`, else `yeanay` in the user's cache folder. */
  cacheDir?: string;
  /** The GPU for an Open-Jev model, as `nvidia-smi` numbers them. Default: the one that suits it best. */
  gpuIndex?: number;
}

export interface TransferOptions {
  /** Cancels. What was downloaded is kept, and the next install resumes from it. */
  signal?: AbortSignal;
  /** Replaces the `fetch` that follows `HTTPS_PROXY`. uv, which installs Python packages, does not use it. */
  fetch?: typeof fetch;
}

export interface InstallOptions extends TransferOptions {
  /** Told of each file's bytes and of each other step. If it throws, the install goes on. */
  onProgress?: (progress: Progress) => void;
}

export interface InstallTarget {
  readonly cacheDir: string;
  readonly gpuIndex?: number;
}

export const targetShape = {
  cacheDir: z.pipe(z.optional(z.string().check(z.minLength(1))), z.transform(resolveCacheDir)),
  gpuIndex: z.optional(z.int().check(z.gte(0))),
};

export const transferShape = {
  signal: z._default(z.instanceof(AbortSignal), () => new AbortController().signal),
  fetch: z.pipe(z.optional(functionSchema<typeof fetch>()), z.transform(downloadFetch)),
};

export const installShape = {
  ...transferShape,
  onProgress: z.optional(functionSchema<InstallOptions["onProgress"]>()),
};

export function parseTarget(options: CatalogueOptions): InstallTarget {
  return parseOptions(z.strictObject(targetShape), options);
}
