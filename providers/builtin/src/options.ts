import type { LlamaModel } from "node-llama-cpp";
import { functionSchema } from "yeanay/internal";
import type { ProviderOptions, ThinkingOptions } from "yeanay/provider";
import * as z from "zod/mini";
import { type ConvertedModelName, MULTI_MODEL, YEANAY_360M } from "./catalogue/converted-models";
import { targetShape, transferShape } from "./catalogue/options";
import { type EncoderOptions, encoderShape } from "./encoder/options";
import type { ManagedModelName } from "./open-jev/managed-catalogue";

/** node-llama-cpp's `LlamaModel`. Named by its shape, since CommonJS code cannot import that package's types. */
export interface LoadedModel {
  createContext(...options: never[]): Promise<unknown>;
}

/** Options that are meant for another kind of model are ignored, so that one set serves the whole catalogue. */
export interface BuiltinOptions extends ProviderOptions, EncoderOptions, ThinkingOptions {
  /**
   * A catalogue name, an installed repository's `owner/name`, a GGUF's path or URL, or the host's loaded
   * `LlamaModel`. Default: "yeanay-360m". A name moves on with releases; one such as "yeanay-multi@1" never does.
   */
  model?: ConvertedModelName | ManagedModelName | (string & {}) | LoadedModel;
  /** The path of an adapter made by `npm run train`, in place of `model`. It brings its own profile. */
  adapter?: string;
  /** Where models are kept. Default: `YEANAY_CACHE_DIR`, else `yeanay` in the user's cache folder. */
  cacheDir?: string;
  /** Used to download models. Default: the global `fetch`, or one that follows `HTTPS_PROXY` if that is set. */
  fetch?: typeof fetch;
  /** What runs yeanay-multi. Default: "native" where `onnxruntime-node` loads, else "wasm", which is slower. */
  runtime?: "native" | "wasm";
  /** The hex SHA-256 of a GGUF given by URL. A download that differs is deleted. Default: no check. */
  sha256?: string;
  /** How many chats a GGUF keeps read ahead in memory, 1 to 64. Past it, the oldest is reread. Default: 4. */
  preparedChats?: number;
  /** `false` keeps a GGUF model off the GPU, and throws for an Open-Jev model. Default: true. */
  gpu?: boolean;
  /** llama.cpp's flash attention, for a GGUF. Default: on, except on a CPU with AVX2 but no AVX-512. */
  flashAttention?: boolean;
  /**
   * The card for a managed model, as `nvidia-smi` numbers them. A function is asked before each request, and a new
   * number restarts the server on that card. Default: the one that suits the model best.
   */
  gpuIndex?: number | (() => number | undefined);
}

const isLlamaModel = (value: unknown): boolean =>
  typeof value === "object" && value !== null && "createContext" in value;
const isAddressable = (model: string): boolean => !/^https?:/i.test(model) || URL.canParse(model);

/** Everything but the options that every provider takes. */
export const ownOptionsSchema = z
  .object({
    ...encoderShape,
    cacheDir: targetShape.cacheDir,
    gpuIndex: z.optional(
      z.union(
        [targetShape.gpuIndex, functionSchema<() => number | undefined>()],
        "expected a card's number, or a function",
      ),
    ),
    model: z.nullish(
      z.union(
        [
          z.string().check(z.trim(), z.minLength(1), z.refine(isAddressable, "this is not a valid URL")),
          z.custom<LlamaModel>(isLlamaModel),
        ],
        "expected a catalogue name, a GGUF's path or URL, or a loaded LlamaModel",
      ),
    ),
    adapter: z.optional(z.string().check(z.trim(), z.minLength(1))),
    fetch: transferShape.fetch,
    runtime: z.optional(z.enum(["native", "wasm"])),
    sha256: z.optional(z.string().check(z.regex(/^[0-9a-f]{64}$/i, "expected 64 hexadecimal digits"))),
    preparedChats: z._default(z.int().check(z.gte(1), z.lte(64)), 4),
    gpu: z._default(z.boolean(), true),
    flashAttention: z.optional(z.boolean()),
    thinking: z.optional(z.enum(["auto", "off", "allowed"])),
    thinkBeforeReply: z.optional(z.boolean()),
  })
  .check(
    z.refine(
      ({ adapter, model }) =>
        adapter === undefined || [MULTI_MODEL, YEANAY_360M.name].includes(`${model ?? MULTI_MODEL}`),
      {
        path: ["adapter"],
        error: "an adapter names its own base, so leave out model",
      },
    ),
  );

export type OwnOptions = z.infer<typeof ownOptionsSchema>;
