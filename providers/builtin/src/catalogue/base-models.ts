export interface HubFile {
  readonly name: string;
  readonly bytes: number;
  readonly sha256: string;
}

/** A model on Hugging Face, pinned to a commit. */
export interface BaseModel {
  readonly repository: string;
  readonly revision: string;
  readonly weights: HubFile;
  /** The configuration and the tokenizer. */
  readonly support: readonly HubFile[];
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

export const SMOLLM2_1_7B: BaseModel = {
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

export const MDEBERTA: BaseModel = {
  repository: "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
  revision: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
  weights: {
    name: "model.safetensors",
    bytes: 557_652_046,
    sha256: "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
  },
  support: [
    {
      name: "tokenizer.json",
      bytes: 16_316_151,
      sha256: "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
    },
  ],
};

export const HUB = "https://huggingface.co";

export function hubUrl(
  hub: string,
  { repository, revision }: Pick<BaseModel, "repository" | "revision">,
  file: string,
): string {
  return `${hub.replace(/\/+$/, "")}/${repository}/resolve/${revision}/${file}`;
}
