import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { parse } from "node:path";
import { headerOf } from "./adapter-file";
import { Safetensors } from "./convert/safetensors";
import { type GgufModel, SMOLLM2_360M, trainedModel } from "./gguf-catalogue";

const MAX_ADAPTER_MB = 200;

/** The model that a user's adapter makes of its base. Throws an error that says what is wrong with the file. */
export function modelOfAdapter(path: string): GgufModel {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw new Error("there is no such file");
  if (file.size > MAX_ADAPTER_MB * 1e6)
    throw new Error(`it is larger than the limit of ${MAX_ADAPTER_MB} MB`);
  const tensors = new Safetensors(path);
  tensors.close();
  const header = headerOf(tensors);
  if (!header) throw new Error("it was not made by yeanay's trainer");
  if (header.base !== SMOLLM2_360M.weights.sha256) throw new Error("it was trained on another base model");
  return trainedModel({
    name: parse(path)
      .name.replace(/[^\p{L}\p{N}_.-]/gu, "_")
      .slice(0, 50),
    description: "SmolLM2-360M with an adapter of your own.",
    adapter: { path, sha256: createHash("sha256").update(readFileSync(path)).digest("hex") },
    layers: header.layers,
    profile: header.profile,
  });
}
