import { Unzip, UnzipInflate } from "fflate";
import { invalidFile, MAX_FILE_MB } from "../../../validation/open-file";

/** Deflate makes at most 16 MB of this much, so a size that the archive lies about is soon found out. */
const SLICE = 2 ** 14;

/** The `card.json` of a CHARX archive. Its pictures are not unpacked. */
export function cardInCharx(bytes: Uint8Array): Uint8Array {
  const chunks: Uint8Array[] = [];
  let [size, state] = [0, "missing" as "missing" | "open" | "whole"];
  const archive = new Unzip((file) => {
    if (file.name !== "card.json") return;
    state = "open";
    file.ondata = (error, chunk, isLast) => {
      if (error) throw error;
      size += chunk.length;
      chunks.push(chunk);
      if (isLast) state = "whole";
    };
    file.start();
  });
  archive.register(UnzipInflate);
  const fits = (): boolean => size <= MAX_FILE_MB * 2 ** 20;
  try {
    for (let at = 0; at < bytes.length && state !== "whole" && fits(); at += SLICE)
      archive.push(bytes.subarray(at, at + SLICE), at + SLICE >= bytes.length);
  } catch {
    state = "open";
  }
  if (!fits()) throw invalidFile(`its card.json is larger than ${MAX_FILE_MB} MB when unpacked.`);
  if (state === "missing")
    throw invalidFile("the archive has no card.json at its root, so it is not a CHARX card.");
  if (state === "open") throw invalidFile("the archive is damaged or cut short. Download it again.");
  const card = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    card.set(chunk, offset);
    offset += chunk.length;
  }
  return card;
}
