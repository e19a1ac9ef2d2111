import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** SHA-256 of a value's JSON, in hex. Web Crypto would be asynchronous, and is missing on plain-HTTP pages. */
export function digest(value: unknown): string {
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify(value))));
}

/** Enough to tell apart the messages and statements of one chat, without keeping their text. */
export function shortDigest(value: unknown): string {
  return digest(value).slice(0, 16);
}
