import { Decompress } from "fzstd";
import { Refusal } from "./refusal";

const ZSTD_MAGIC = 0xfd2fb528;
/** What RFC 9659 allows over HTTP. */
const MAX_ZSTD_WINDOW = 8 * 2 ** 20;
const MAX_ZSTD_BLOCKS = 1_024;

export function tooLarge(maxBytes: number): Refusal {
  return new Refusal(413, "request_too_large", `A body may have up to ${maxBytes} bytes.`);
}

/** The JSON of a body that is already known to be within `maxBytes` as it was sent. */
export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const encoding = request.headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  const type = request.headers.get("content-type") ?? "";
  if (!["identity", "zstd"].includes(encoding) || /^multipart/i.test(type))
    throw new Refusal(415, "api_usage_error", "Send JSON, plain or as zstd. Pictures are not read.");
  try {
    const sent = new Uint8Array(await request.arrayBuffer());
    const bytes = encoding === "zstd" ? await unpacked(sent, maxBytes) : sent;
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw error instanceof Refusal
      ? error
      : new Refusal(400, "api_usage_error", "The body is not JSON in UTF-8.");
  }
}

/** TypeSafe's SDK compresses every body of 1 KiB or more, where Node can. Node 20 cannot unpack that itself. */
function unpacked(packed: Uint8Array, maxBytes: number): Promise<ArrayBuffer> {
  if (largestWindow(packed) > Math.max(MAX_ZSTD_WINDOW, maxBytes)) throw tooLarge(maxBytes);
  const blocks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    if (size > maxBytes || blocks.push(block.slice()) > MAX_ZSTD_BLOCKS) throw tooLarge(maxBytes);
  }).push(packed, true);
  return new Blob(blocks).arrayBuffer();
}

/** The decoder sets aside whatever a frame's header asks for, before it gives the first block. */
function largestWindow(packed: Uint8Array): number {
  const view = new DataView(packed.buffer, packed.byteOffset, packed.length);
  let largest = 0;
  for (let at = packed.indexOf(0x28); at >= 0 && at + 9 <= packed.length; at = packed.indexOf(0x28, at + 1)) {
    if (view.getUint32(at, true) !== ZSTD_MAGIC) continue;
    const flags = view.getUint8(at + 4);
    // In a single segment, the window is the content, whose size takes up to two bytes, four or eight.
    const contentSize =
      flags >> 6 < 2
        ? 2 ** 17
        : flags >> 6 === 2 && !(flags & 3)
          ? view.getUint32(at + 5, true)
          : Number.POSITIVE_INFINITY;
    largest = Math.max(largest, flags & 32 ? contentSize : 2 ** (10 + (view.getUint8(at + 5) >> 3)));
  }
  return largest;
}
