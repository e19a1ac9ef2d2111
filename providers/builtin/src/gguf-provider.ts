import type { LlamaModel } from "node-llama-cpp";
import {
  type DecisionProvider,
  defineProvider,
  type ProviderOptions,
  parseOptions,
  type ThinkingOptions,
} from "yeanay/provider";
import * as z from "zod/mini";
import { placeShape, transferShape } from "./catalogue/options";
import { DEFAULT_MODEL } from "./gguf-catalogue";
import { GgufRunner } from "./gguf-runner";
import { resolveSource } from "./gguf-source";
import { fileLoader, hostLoader, type ModelLoader } from "./model-loader";

export interface GgufOptions extends ProviderOptions, ThinkingOptions {
  /** The path of an adapter made by `npm run train`, in place of `model`. It brings its own profile. */
  adapter?: string;
  /** Allows a missing model to be downloaded. A question never waits for that; `client.ready()` does. Default: false. */
  download?: boolean;
  /** Where models are kept. Default: `YEANAY_CACHE_DIR`, else `yeanay` in the user's cache folder. */
  cacheDir?: string;
  /** The checksum that a model given by URL must have. */
  sha256?: string;
  /** The tokens that the model can hold, up to its own limit. The window gets all but 512. Default: 4,096. */
  contextSize?: number;
  /** How many chats stay pre-read by `prepare()`. Each one in use costs a context's memory. Default: 4. */
  preparedChats?: number;
  /** CPU threads. Default: one for each core. */
  threads?: number;
  /** `false` keeps the model off the GPU. Default: true. */
  gpu?: boolean;
  /** Default: on, except on a CPU that has AVX2 but not AVX-512, where it lengthens the wait. */
  flashAttention?: boolean;
  /** Used for downloads. */
  fetch?: typeof fetch;
}

const isLlamaModel = (value: unknown): boolean =>
  typeof value === "object" && value !== null && "createContext" in value;
const isAddressable = (model: string): boolean => !/^https?:/i.test(model) || URL.canParse(model);

const optionsSchema = z
  .looseObject({
    model: z.union(
      [
        z.string().check(z.trim(), z.minLength(1), z.refine(isAddressable, "this is not a valid URL")),
        z.custom<LlamaModel>(isLlamaModel),
      ],
      "expected a catalogue name, a GGUF's path or URL, or a loaded LlamaModel",
    ),
    adapter: z.optional(z.string().check(z.trim(), z.minLength(1))),
    download: z._default(z.boolean(), false),
    cacheDir: placeShape.cacheDir,
    sha256: z.optional(z.string().check(z.regex(/^[0-9a-f]{64}$/i, "expected 64 hexadecimal digits"))),
    contextSize: z._default(z.int().check(z.gte(256), z.lte(32_768)), 4_096),
    preparedChats: z._default(z.int().check(z.gte(1), z.lte(64)), 4),
    threads: z.optional(z.int().check(z.gte(1))),
    flashAttention: z.optional(z.boolean()),
    gpu: z._default(z.boolean(), true),
    fetch: transferShape.fetch,
  })
  .check(
    z.refine(({ adapter, model }) => adapter === undefined || model === DEFAULT_MODEL, {
      path: ["adapter"],
      error: "an adapter names its own base, so leave out model",
    }),
  );

function idOf(model: unknown, { name, catalogued }: ModelLoader, adapter: string | undefined): string {
  return model === DEFAULT_MODEL && adapter === undefined
    ? "builtin"
    : `builtin:${catalogued?.pinnedName ?? name}`;
}

/** Runs a GGUF with llama.cpp. */
export function ggufProvider(options: GgufOptions & { model: string | LlamaModel }): DecisionProvider {
  const {
    model,
    adapter,
    download,
    cacheDir,
    sha256,
    contextSize,
    preparedChats,
    threads,
    flashAttention,
    gpu,
    fetch = globalThis.fetch,
    thinking: _,
    thinkBeforeReply: __,
    ...common
  } = parseOptions(optionsSchema, options);
  const engine = { contextSize, preparedChats, threads, flashAttention };
  const loader =
    typeof model === "string"
      ? fileLoader(resolveSource(model, { cacheDir, download, sha256, adapter }), {
          ...engine,
          download,
          gpu,
          fetch,
        })
      : hostLoader(model, engine);
  const runner = new GgufRunner(loader, contextSize, options);
  return defineProvider(
    {
      id: idOf(model, loader, adapter),
      model: loader.name,
      fingerprint: loader.fingerprint,
      settings: () => runner.settings,
      check: () => loader.check(),
      ready: (context) => loader.install(context).then(() => runner.start(context)),
      start: (context) => runner.start(context),
      countTokens: (state) => runner.countTokens(state),
      answer: (request) => runner.answer(request),
      prepare: (state, context) => runner.prepare(state, context),
      dispose: () => runner.dispose(),
    },
    common,
  );
}
