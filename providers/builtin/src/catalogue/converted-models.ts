import type { CalibrationProfile } from "yeanay";
import { type BaseModel, MDEBERTA, SMOLLM2_1_7B, SMOLLM2_360M } from "./base-models";
import MULTI_VERSIONS from "./multi-versions.json";

/** A LoRA adapter: one of the package's assets, or the user's file. */
export type Adapter = { readonly sha256: string } & ({ readonly asset: string } | { readonly path: string });

/** A model that is made on this computer from a base on the hub. */
export interface ConvertedModel {
  readonly name: string;
  /** The name that means these very weights in every release, where `name` moves on to newer ones. */
  readonly pinnedName?: string;
  readonly kind: "encoder" | "gguf";
  readonly description: string;
  readonly licence: string;
  readonly base: BaseModel;
  readonly adapter?: Adapter;
  /** The size of the installed file, rounded up. */
  readonly installedBytes: number;
  /** docs/calibration.md says how it was fitted. Refit it when a prompt changes. */
  readonly profile?: CalibrationProfile;
}

type Trained = Pick<ConvertedModel, "name" | "pinnedName" | "description" | "adapter" | "profile">;

export const MULTI_MODEL = "yeanay-multi";
export const DEFAULT_MODEL = "yeanay-360m";

/** mDeBERTa with an adapter. */
export function encoderModel(model: Trained): ConvertedModel {
  return {
    ...model,
    kind: "encoder",
    licence: "MIT. Some of the data that its base was tuned on is for non-commercial use; see the model card",
    base: MDEBERTA,
    installedBytes: 292_000_000,
  };
}

/** SmolLM2-360M's first layers, with an adapter. */
export function smolModel(model: Trained, layers: number): ConvertedModel {
  return {
    ...model,
    kind: "gguf",
    licence: "Apache-2.0 (base), MIT (adapter)",
    base: SMOLLM2_360M,
    installedBytes: 52_200_000 + layers * 10_460_000,
  };
}

/** Newest first. `npm run train -- --ship` adds to the list. */
export const MULTI_MODELS: readonly ConvertedModel[] = MULTI_VERSIONS.map(
  ({ asset, sha256, profile }, index) => {
    const pinnedName = `${MULTI_MODEL}@${index + 1}`;
    const naming =
      index === MULTI_VERSIONS.length - 1
        ? { name: MULTI_MODEL, description: "Fast, and for many languages." }
        : {
            name: pinnedName,
            description: "An earlier version, for thresholds that were set on it.",
          };
    return encoderModel({ ...naming, pinnedName, adapter: { asset, sha256 }, profile });
  },
).reverse();

export const YEANAY_360M = smolModel(
  {
    name: "yeanay-360m",
    pinnedName: "yeanay-360m@2",
    description:
      "The default, for short chats in English. Use yeanay-multi for other languages, and for speed.",
    adapter: {
      asset: "yeanay-360m-2.safetensors",
      sha256: "d4d331cf010575aff7d927adfa81c02aa1cde2221728e8de87328e275dd71b73",
    },
    // biome-ignore lint/suspicious/noApproximativeNumericConstant: a fitted number, which is near ln 2 by chance
    profile: { version: 1, yesNo: { scale: 0.843, bias: 0.137 }, choice: { scale: 0.693, noneBias: -0.127 } },
  },
  22,
);

export const CONVERTED_MODELS: readonly ConvertedModel[] = [
  ...MULTI_MODELS,
  YEANAY_360M,
  {
    name: "smollm2-360m",
    kind: "gguf",
    description: "A stock chat model that is too small to decide well. For speed baselines.",
    licence: "Apache-2.0",
    base: SMOLLM2_360M,
    installedBytes: 387_000_000,
    profile: { version: 1, yesNo: { scale: 0.427, bias: 0.088 }, choice: { scale: 0.261, noneBias: -0.524 } },
  },
  {
    name: "smollm2-1.7b",
    kind: "gguf",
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

export type ConvertedModelName =
  | typeof MULTI_MODEL
  | `${typeof MULTI_MODEL}@${number}`
  | "yeanay-360m"
  | "yeanay-360m@2"
  | "smollm2-360m"
  | "smollm2-1.7b";

export function findConvertedModel(name: string): ConvertedModel | undefined {
  return CONVERTED_MODELS.find((model) => model.name === name || model.pinnedName === name);
}

export function downloadBytesOf({ base }: ConvertedModel): number {
  return base.support.reduce((sum, { bytes }) => sum + bytes, base.weights.bytes);
}

export function howToInstall(model: ConvertedModel): string {
  const megabytes = Math.round(downloadBytesOf(model) / 1e6);
  return `${model.name} is not installed. Pass download: true and await client.ready() to fetch it (${megabytes} MB).`;
}

/** The version of an installed model's name and layout. */
const INSTALL_FORMAT = 1;

/** Holds both checksums, so that new weights are installed beside the old ones and never over them. */
export function installedName({ name, kind, base, adapter }: ConvertedModel): string {
  const checksums = [base.weights, ...(adapter ? [adapter] : [])].map(({ sha256 }) => sha256.slice(0, 12));
  return `${name.replace(/@\d+$/, "")}.${checksums.join(".")}.v${INSTALL_FORMAT}.${kind}`;
}
