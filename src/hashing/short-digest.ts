/**
 * About 64 bits, to tell apart the messages and statements of one chat without keeping their text. Snapshots
 * store them. Nothing that is shared between chats rests on them, so they need not be cryptographic.
 */
export function shortDigest(text: string): string {
  let a = 0x811c9dc5 | 0;
  let b = text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    a = Math.imul(a ^ unit, 0x01000193);
    b = Math.imul(b ^ (b >>> 15) ^ unit, 0x5bd1e995);
  }
  return [a, b].map((half) => (half >>> 0).toString(36).padStart(7, "0")).join("");
}
