import { bytesOf } from "../../weights/byte-source";
import type { Safetensors } from "../../weights/safetensors";
import { LAYERS, WIDTH } from "../architecture";
import { ModelWriter } from "../model-file";
import { vocabularyIn } from "../text/tokenizer";
import { crossGraph, localGraph } from "./graphs";
import { MergedWeights } from "./merged-weights";
import { quantizeRows } from "./quantize";

export interface EncoderParts {
  readonly base: Safetensors;
  readonly adapter: Safetensors;
  readonly tokenizerJson: string;
}

const EMBEDDINGS = "deberta.embeddings.word_embeddings.weight";
const ROWS_AT_ONCE = 4_096;

/** Merges the adapter into the base, and writes the model's file. It blocks, so it is run in a worker. */
export async function convertEncoder(
  { base, adapter, tokenizerJson }: EncoderParts,
  write: (bytes: Uint8Array) => void,
  onProgress: (done: number, total: number) => void,
): Promise<void> {
  const file = new ModelWriter(write);
  const { tokens, scores } = vocabularyIn(tokenizerJson);
  await file.append("tokens", new TextEncoder().encode(tokens));
  await file.append("scores", bytesOf(scores));
  const layerBytes = 12 * WIDTH * WIDTH;
  const total = scores.length * WIDTH + LAYERS * layerBytes;
  let done = 0;
  const advance = (bytes: number): void => {
    done += bytes;
    onProgress(done, total);
  };
  for (let row = 0; row < scores.length; row += ROWS_AT_ONCE) {
    const codes = new Int8Array(Math.min(ROWS_AT_ONCE, scores.length - row) * WIDTH);
    // The rows are normalised next, which makes their scales needless.
    quantizeRows(base.read(EMBEDDINGS, row * WIDTH, codes.length), WIDTH, 127, codes);
    await file.append("embeddings", bytesOf(codes));
    advance(codes.length);
  }
  const weights = new MergedWeights(base, adapter);
  await file.append(
    "localGraph",
    localGraph(weights, () => advance(layerBytes)),
  );
  await file.append(
    "crossGraph",
    crossGraph(weights, () => advance(layerBytes)),
  );
  file.finish();
}
