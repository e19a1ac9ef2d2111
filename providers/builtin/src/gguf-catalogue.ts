import type { CalibrationProfile } from "yeanay";
import DEFAULT_VERSIONS from "./default-versions.json";

export interface HubFile {
  readonly name: string;
  readonly bytes: number;
  readonly sha256: string;
}

/** A Llama-architecture model on Hugging Face, pinned to a commit. */
export interface BaseModel {
  readonly repository: string;
  readonly revision: string;
  readonly weights: HubFile;
  /** The configuration and the tokenizer. */
  readonly support: readonly HubFile[];
}

/** A LoRA adapter: one of the package's assets, or the user's file. */
export type Adapter = { readonly sha256: string } & ({ readonly asset: string } | { readonly path: string });

/** A model that is converted to a GGUF on this computer. */
export interface GgufModel {
  readonly name: string;
  /** The name that means these very weights in every release, where `name` moves on to newer ones. */
  readonly pinnedName?: string;
  readonly description: string;
  readonly licence: string;
  readonly base: BaseModel;
  readonly adapter?: Adapter;
  /** The size of the GGUF, rounded up. */
  readonly installedBytes: number;
  /** Fitted on training/data/calibration.jsonl; docs/calibration.md has the command. Refit it when a prompt changes. */
  readonly profile?: CalibrationProfile;
}

const SMOLLM2_TOKENIZER: readonly HubFile[] = [
  {
    name: "tokenizer.json",
    bytes: 2_104_556,
    sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
  },
  {
    name: "tokenizer_config.json",
    bytes: 3_764,
    sha256: "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
  },
];

export const SMOLLM2_360M: BaseModel = {
  repository: "HuggingFaceTB/SmolLM2-360M-Instruct",
  revision: "a10cc1512eabd3dde888204e902eca88bddb4951",
  weights: {
    name: "model.safetensors",
    bytes: 723_674_912,
    sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
  },
  support: [
    {
      name: "config.json",
      bytes: 846,
      sha256: "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
    },
    ...SMOLLM2_TOKENIZER,
  ],
};

const SMOLLM2_1_7B: BaseModel = {
  repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
  revision: "31b70e2e869a7173562077fd711b654946d38674",
  weights: {
    name: "model.safetensors",
    bytes: 3_422_777_952,
    sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
  },
  support: [
    {
      name: "config.json",
      bytes: 908,
      sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
    },
    ...SMOLLM2_TOKENIZER,
  ],
};

export const DEFAULT_MODEL = "yeanay-360m";
const DEFAULT_DESCRIPTION =
  "The default, for English. It measured poorly in French, German, Japanese and Russian, and fairly in Spanish: use a multilingual chat model for other languages.";

/** SmolLM2-360M as Q8_0, rounded up. */
const BYTES = { outsideLayers: 52_200_000, aLayer: 10_460_000 };

/** SmolLM2-360M's first layers, with an adapter. */
export function trainedModel({
  layers,
  ...model
}: Omit<GgufModel, "licence" | "base" | "installedBytes"> & { readonly layers: number }): GgufModel {
  return {
    ...model,
    licence: "Apache-2.0 (base), MIT (adapter)",
    base: SMOLLM2_360M,
    installedBytes: BYTES.outsideLayers + layers * BYTES.aLayer,
  };
}

/** Newest first. `npm run train -- --ship` adds to the list, and nothing ever leaves it. */
export const DEFAULT_MODELS: readonly GgufModel[] = DEFAULT_VERSIONS.map(
  ({ asset, sha256, ...rest }, index) => {
    const pinnedName = `${DEFAULT_MODEL}@${index + 1}`;
    const naming =
      index === DEFAULT_VERSIONS.length - 1
        ? { name: DEFAULT_MODEL, description: DEFAULT_DESCRIPTION }
        : {
            name: pinnedName,
            description: "An earlier version of the default, for thresholds that were set on it.",
          };
    return trainedModel({ ...rest, ...naming, pinnedName, adapter: { asset, sha256 } });
  },
).reverse();

export const GGUF_MODELS: readonly GgufModel[] = [
  ...DEFAULT_MODELS,
  {
    name: "smollm2-360m",
    description: "A stock chat model that is too small to decide well. For speed baselines.",
    licence: "Apache-2.0",
    base: SMOLLM2_360M,
    installedBytes: 387_000_000,
    profile: { version: 1, yesNo: { scale: 0.427, bias: 0.088 }, choice: { scale: 0.261, noneBias: -0.524 } },
  },
  {
    name: "smollm2-1.7b",
    description: "A stock chat model. Slower and less accurate than the default.",
    licence: "Apache-2.0",
    base: SMOLLM2_1_7B,
    installedBytes: 1_821_000_000,
    profile: {
      version: 1,
      yesNo: { scale: 1.208, bias: -1.561 },
      choice: { scale: 1.382, noneBias: -0.073, firstBias: 1.406 },
    },
  },
];

export type GgufModelName =
  typeof DEFAULT_MODEL | `${typeof DEFAULT_MODEL}@${number}` | "smollm2-360m" | "smollm2-1.7b";

export function findGgufModel(name: string): GgufModel | undefined {
  return GGUF_MODELS.find((model) => model.name === name || model.pinnedName === name);
}

/** The version of an installed model's name and metadata. */
const INSTALL_FORMAT = 1;

/** Holds both checksums, so that new weights are installed beside the old ones and never over them. */
export function ggufFileName({ name, base, adapter }: GgufModel): string {
  const checksums = [base.weights, ...(adapter ? [adapter] : [])].map(({ sha256 }) => sha256.slice(0, 12));
  return `${name.replace(/@\d+$/, "")}.${checksums.join(".")}.v${INSTALL_FORMAT}.gguf`;
}
