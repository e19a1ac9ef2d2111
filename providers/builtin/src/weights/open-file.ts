import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { type ByteSource, TRUNCATED } from "./byte-source";

export function openFile(path: string): ByteSource {
  const file = openSync(path, "r");
  return {
    size: fstatSync(file).size,
    readInto(target, position) {
      if (readSync(file, target, 0, target.length, position) < target.length) throw new Error(TRUNCATED);
    },
    close: () => closeSync(file),
  };
}
