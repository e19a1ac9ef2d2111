/**
 * yeanay-multi in a page or a worker, with no server.
 *
 * @module @yeanay/builtin/web
 */
import { parseOptions } from "yeanay/internal";
import { type DecisionProvider, defineProvider, type ProviderOptions } from "yeanay/provider";
import * as z from "zod/mini";
import { HUB } from "./catalogue/base-models";
import {
  type ConvertedModel,
  downloadBytesOf,
  type MULTI_MODEL,
  MULTI_MODELS,
} from "./catalogue/converted-models";
import { encoderProvider } from "./encoder/encoder-provider";
import { type EncoderOptions, encoderShape, MAX_DEFAULT_THREADS, without } from "./encoder/options";
import { removeStored } from "./encoder/web/storage";
import { webLoader } from "./encoder/web/web-loader";

export interface WebOptions extends ProviderOptions, EncoderOptions {
  /** A page runs only the newest version of "yeanay-multi", which is the default. Any other model throws. */
  model?: typeof MULTI_MODEL | `${typeof MULTI_MODEL}@${number}`;
  /** Where the model is downloaded from: a URL, or a path on your site. Default: "https://huggingface.co". */
  hub?: string;
}

const MODEL = MULTI_MODELS[0] as ConvertedModel;

/** What to show the user before the download. */
export const modelInfo: {
  readonly name: string;
  readonly licence: string;
  readonly downloadBytes: number;
  readonly diskBytes: number;
} = {
  name: MODEL.name,
  licence: MODEL.licence,
  downloadBytes: downloadBytesOf(MODEL),
  diskBytes: MODEL.installedBytes,
};

const optionsSchema = z.object({
  ...encoderShape,
  model: z.optional(
    z.enum([MODEL.name, MODEL.pinnedName as string], `a page can run only ${MODEL.pinnedName}`),
  ),
  hub: z._default(z.string().check(z.minLength(1)), HUB),
});

/** yeanay-multi in WebAssembly, in a worker, kept in the browser's storage. Its id is "builtin". */
export function builtin(options: WebOptions = {}): DecisionProvider {
  const own = parseOptions(optionsSchema, options);
  const loader = webLoader(MODEL, {
    ...own,
    // A page's script may also be run on a server, where these are missing.
    hub: new URL(own.hub, globalThis.location?.href).href,
    threads: own.threads ?? Math.min(globalThis.navigator?.hardwareConcurrency ?? 1, MAX_DEFAULT_THREADS),
    // Bundlers find both files by these very expressions.
    adapterUrl: new URL("../assets/yeanay-multi-1.safetensors", import.meta.url).href,
    startWorker: () => new Worker(new URL("./workers/web-engine.js", import.meta.url), { type: "module" }),
  });
  return defineProvider(
    { ...encoderProvider(loader, own.contextSize), id: "builtin" },
    without(options, optionsSchema.shape),
  );
}

/** Deletes every version of the model from the browser's storage, and any unfinished download. Dispose of the provider first. */
export function removeModel(): Promise<void> {
  return removeStored();
}
