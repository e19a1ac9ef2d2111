/// <reference path="./png-tools.d.ts" />
import { ChunkType, reader } from "png-tools";
import { invalidFile } from "../../../validation/open-file";

/** The JSON that a card's picture carries, as bytes. */
export function cardInPng(bytes: Uint8Array): Uint8Array {
  const found = new Map<string, Uint8Array>();
  const decoder = new TextDecoder();
  try {
    reader(bytes, { copy: false }, (type, data) => {
      const keyword =
        type === ChunkType.tEXt && /^(ccv3|chara)\0/i.exec(decoder.decode(data.subarray(0, 6)))?.[1];
      if (keyword) found.set(keyword.toLowerCase(), data.subarray(keyword.length + 1));
    });
    const base64 = found.get("ccv3") ?? found.get("chara");
    if (base64) return Uint8Array.from(atob(decoder.decode(base64)), (byte) => byte.charCodeAt(0));
  } catch {
    throw invalidFile("the picture is damaged or cut short. Download it again.");
  }
  throw invalidFile("the picture holds no card. Editors and chat sites remove it, so use the original file.");
}
