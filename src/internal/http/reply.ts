import { ProviderError } from "../../policy/provider-error";

const MAX_REPLY_BYTES = 4 * 2 ** 20;
const MAX_COMPLAINT_LENGTH = 2_000;

export interface HttpReply {
  /** The HTTP status, or the one inside an error that came with 200. */
  readonly status: number;
  readonly headers: Headers;
  /** The parsed JSON, or else the text. */
  readonly body: unknown;
  /** An error's codes and words, to be searched but never shown: they may quote the chat or the key. */
  readonly complaint: string;
}

export async function readReply(response: Response, signal: AbortSignal): Promise<HttpReply> {
  const body = parseJson(await readCapped(response, signal));
  const { ok, headers } = response;
  const error = field(body, "error");
  const status = ok && error ? statusWithin(error) : response.status;
  const complaint = status < 300 ? "" : words(body, 4).slice(0, MAX_COMPLAINT_LENGTH);
  return { status, headers, body, complaint };
}

function statusWithin(error: unknown): number {
  const code = Number(field(error, "code"));
  if (code >= 400 && code < 600) return code;
  // How LM Studio answers on a route that it lacks.
  return /^Unexpected endpoint/.test(words(error, 1)) ? 404 : 500;
}

/** What stands under a key of something that may not be an object. */
export function field(value: unknown, key: string | number): unknown {
  return typeof value === "object" && value && Object.hasOwn(value, key)
    ? (value as Record<string, unknown>)[key]
    : undefined;
}

async function readCapped({ body }: Response, signal: AbortSignal): Promise<string> {
  if (!body) return "";
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    bytes += chunk.value.byteLength;
    if (bytes > MAX_REPLY_BYTES || signal.aborted) {
      reader.cancel().catch(() => {});
      throw new ProviderError(
        "invalid_response",
        "The reply is larger than 4 MiB, which no answer is. Check that baseUrl names the right server.",
      );
    }
    text += decoder.decode(chunk.value, { stream: true });
  }
  return text + decoder.decode();
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

// Not `input`, where a validation error repeats the request: the chat must not decide what an error means.
const ERROR_FIELDS = "param loc error_type code type error errors message msg detail metadata raw".split(" ");

function words(value: unknown, depth: number): string {
  if (typeof value === "string") return value;
  if (depth < 0 || typeof value !== "object" || !value) return "";
  const parts = Array.isArray(value) ? value.slice(0, 10) : ERROR_FIELDS.map((key) => field(value, key));
  return parts
    .map((part) => words(part, depth - 1))
    .filter(Boolean)
    .join(" ");
}
