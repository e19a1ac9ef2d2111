import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { DAMAGED, EngineError } from "../../calls/messages";
import { readBytes } from "../../weights/byte-source";
import { openFile } from "../../weights/open-file";

const SAMPLES = 200;
const SAMPLE_BYTES = 4_096;
/** Real weights have a few rows of zeros, as for unused tokens, but no stretch of this many samples. */
const ZEROED_SAMPLES = 6;
/** Smaller than any model that was trained. */
const SMALLEST_SAMPLED_BYTES = 2 ** 24;

/**
 * llama.cpp loads damaged weights without complaint, and they answer every question alike. A file that we converted
 * has `checksum`, the length and SHA-256 of its weights. Any other is searched for the zeros that a broken copy leaves.
 */
export async function checkWeights(path: string, checksum: string | undefined): Promise<void> {
  const file = openFile(path);
  try {
    const [length, sha256] = checksum?.split(" ") ?? [];
    const isWhole = sha256
      ? (await sha256From(path, file.size - Number(length))) === sha256
      : !hasZeroedStretch(file);
    if (!isWhole) throw new EngineError("not_installed", DAMAGED);
  } finally {
    file.close();
  }
}

async function sha256From(path: string, start: number): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { start: Math.max(0, start), highWaterMark: 1 << 20 }), hash);
  return hash.digest("hex");
}

function hasZeroedStretch(file: ReturnType<typeof openFile>): boolean {
  if (file.size < SMALLEST_SAMPLED_BYTES) return false;
  let run = 0;
  for (let sample = 1; sample <= SAMPLES && run < ZEROED_SAMPLES; sample++) {
    const bytes = readBytes(file, Math.floor(((file.size - SAMPLE_BYTES) * sample) / SAMPLES), SAMPLE_BYTES);
    run = bytes.some(Boolean) ? 0 : run + 1;
  }
  return run >= ZEROED_SAMPLES;
}
