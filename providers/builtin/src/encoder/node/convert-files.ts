import { closeSync, fsyncSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Conversion } from "../../install/install-converted";
import { openFile } from "../../weights/open-file";
import { Safetensors } from "../../weights/safetensors";
import { convertEncoder } from "../convert/convert";

export async function convertToEncoder(
  { folder, adapterPath = "", outPath }: Conversion,
  onProgress: (done: number, total: number) => void,
): Promise<void> {
  const base = new Safetensors(openFile(join(folder, "model.safetensors")));
  const adapter = new Safetensors(openFile(adapterPath));
  const out = openSync(outPath, "w");
  try {
    const tokenizerJson = readFileSync(join(folder, "tokenizer.json"), "utf8");
    await convertEncoder({ base, adapter, tokenizerJson }, (bytes) => writeFileSync(out, bytes), onProgress);
    fsyncSync(out);
  } finally {
    closeSync(out);
    base.close();
    adapter.close();
  }
}
