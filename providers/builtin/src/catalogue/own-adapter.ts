import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { parse } from "node:path";
import { ENCODER_PROMPT, headerOf } from "../weights/adapter-header";
import { openFile } from "../weights/open-file";
import { Safetensors } from "../weights/safetensors";
import { type ConvertedModel, encoderModel, smolModel } from "./converted-models";

const MAX_ADAPTER_MB = 200;

/** The model that a user's adapter makes of its base. Throws an error that says what is wrong with the file. */
export function modelOfAdapter(path: string): ConvertedModel {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw new Error("there is no such file");
  if (file.size > MAX_ADAPTER_MB * 1e6)
    throw new Error(`it is larger than the limit of ${MAX_ADAPTER_MB} MB`);
  const tensors = new Safetensors(openFile(path));
  tensors.close();
  const { base, prompt, layers, profile } = headerOf(tensors);
  const own = {
    name: parse(path)
      .name.replace(/[^\p{L}\p{N}_.-]/gu, "_")
      .slice(0, 50),
    description: "A built-in model with an adapter of your own.",
    adapter: { path, sha256: createHash("sha256").update(readFileSync(path)).digest("hex") },
    profile,
  };
  const model = prompt === ENCODER_PROMPT ? encoderModel(own) : smolModel(own, layers);
  if (base !== model.base.weights.sha256) throw new Error("it was trained on another base model");
  return model;
}
