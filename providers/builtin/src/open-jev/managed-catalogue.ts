/** A repository on Hugging Face at one commit. */
export interface HubCommit {
  readonly repository: string;
  readonly revision: string;
}

/** A decision model that runs in Open-Jev's Python server. */
export interface ManagedModel {
  readonly name: string;
  readonly description: string;
  readonly licence: string;
  /** The adapter and the decision head. */
  readonly checkpoint: HubCommit;
  readonly base: HubCommit;
  readonly downloadBytes: number;
  /** With the runtime. */
  readonly diskBytes: number;
  readonly gpuBytes: number;
}

export const MANAGED_THRESHOLD = 0.1;

/** The time limit for a request's first statement, and for every statement of a model whose speed is unknown. */
export const FIRST_STATEMENT_MS = 4_000;

const SOURCE_COMMIT = "ed45657bf726c3b77408942830e5578f99df904e";

/** What all managed models share. */
export const RUNTIME = {
  python: "3.12",
  packages: ["torch>=2.8", "transformers==5.10.2", "peft==0.19.1", "accelerate==1.13.0", "safetensors"],
  source: {
    url: `https://codeload.github.com/Zefan-Cai/Open-Jev/tar.gz/${SOURCE_COMMIT}`,
    sha256: "4f358213d0b730014ebd617b9d379331dd10bed401de01148ae3390e86214a1c",
  },
  licence: "MIT (Open-Jev's source)",
  diskBytes: 5_400_000_000,
} as const;

export const MANAGED_MODELS = [
  {
    name: "open-jev-2b",
    description: "Experimental. Open-Jev's decision model on Qwen3.5-2B, for an NVIDIA GPU.",
    licence: `Apache-2.0 (weights), ${RUNTIME.licence}`,
    checkpoint: { repository: "ZefanCai/Open-Jev-2B", revision: "0c7aa498b1627be8da4acf34c863ff0ee0a92785" },
    base: { repository: "Qwen/Qwen3.5-2B", revision: "15852e8c16360a2fea060d615a32b45270f8a8fc" },
    downloadBytes: 4_560_000_000,
    diskBytes: 10_000_000_000,
    gpuBytes: 4_800_000_000,
    nextStatementMs: 350,
  },
  {
    name: "open-jev-9b",
    description: "Experimental. Open-Jev's decision model on Qwen3.5-9B, for an NVIDIA GPU of 24 GB or more.",
    licence: `Apache-2.0 (weights), ${RUNTIME.licence}`,
    checkpoint: { repository: "ZefanCai/Open-Jev-9B", revision: "47e966881e489511c0c7f5633a9e1960a676a551" },
    base: { repository: "Qwen/Qwen3.5-9B", revision: "c202236235762e1c871ad0ccb60c8ee5ba337b9a" },
    downloadBytes: 19_350_000_000,
    diskBytes: 25_300_000_000,
    gpuBytes: 23_580_000_000,
    nextStatementMs: 800,
  },
] as const satisfies readonly (ManagedModel & { nextStatementMs: number })[];

export type ManagedModelName = (typeof MANAGED_MODELS)[number]["name"];

export function findManagedModel(name: string): (typeof MANAGED_MODELS)[number] | undefined {
  return MANAGED_MODELS.find((model) => sameName(model.name, name));
}

/** Hugging Face ignores the case of a name. */
export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
