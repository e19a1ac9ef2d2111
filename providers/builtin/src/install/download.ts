import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Progress, ProviderError } from "yeanay/provider";
import { diskFailure, requireSpace, sizeOf } from "./disk";
import { throttledMs } from "./hub-fetch";

export interface Download {
  readonly url: string;
  readonly path: string;
  readonly bytes?: number;
  readonly sha256?: string;
  /** A further check of the finished file, which throws to refuse it. */
  verify?(path: string): Promise<void>;
}

export interface Transfer {
  readonly fetch: typeof fetch;
  readonly signal: AbortSignal;
  onProgress(progress: Progress): void;
}

const FRUITLESS_ATTEMPTS = 3;
const THROTTLED_ATTEMPTS = 8;
/** Hugging Face counts requests in windows of five minutes. */
const LONGEST_PAUSE_MS = 330_000;
const RETRY_PAUSE_MS = 300;
const PROGRESS_INTERVAL_MS = 100;

/**
 * Fetches a file, resuming from `<path>.part`. It appears under its own name only once it is whole and checked.
 * The caller holds the lock.
 */
export async function download(file: Download, transfer: Transfer): Promise<void> {
  const part = `${file.path}.part`;
  if ((await sizeOf(file.path)) !== undefined) return;
  try {
    await mkdir(dirname(part), { recursive: true });
    await fetchWithRetries(file, part, transfer);
    await verify(file, part, transfer.signal);
    await rename(part, file.path);
    await rm(`${part}.tag`, { force: true });
  } catch (error) {
    transfer.signal.throwIfAborted();
    throw diskFailure(error, dirname(part));
  }
}

async function fetchWithRetries(file: Download, part: string, transfer: Transfer): Promise<void> {
  let furthest = (await sizeOf(part)) ?? 0;
  for (let fruitless = 1; ; fruitless++) {
    try {
      return await fetchRest(file, part, transfer);
    } catch (error) {
      const have = (await sizeOf(part)) ?? 0;
      if (have > furthest) [furthest, fruitless] = [have, 0];
      await sleep(pauseAfter(error, fruitless), undefined, { signal: transfer.signal });
    }
  }
}

/** Throws the error again where another attempt is not worth it. */
function pauseAfter(error: unknown, fruitless: number): number {
  if (!(error instanceof ProviderError && error.retryable)) throw error;
  const { retryAfterMs } = error;
  const isThrottled = retryAfterMs !== undefined;
  const pauseMs = isThrottled
    ? Math.max(retryAfterMs, RETRY_PAUSE_MS * 2 ** fruitless)
    : RETRY_PAUSE_MS * fruitless;
  if (fruitless >= (isThrottled ? THROTTLED_ATTEMPTS : FRUITLESS_ATTEMPTS) || pauseMs > LONGEST_PAUSE_MS)
    throw error;
  return pauseMs;
}

function interrupted(file: Download, cause: string): ProviderError {
  // The URL's query may hold a token.
  const message = `The download of ${basename(file.path)} from ${new URL(file.url).host} was interrupted (${cause}). Try again, and it will resume.`;
  return new ProviderError("not_installed", message, { retryable: true });
}

function networkFailure(file: Download): (error: Error & { cause?: { code?: string } }) => never {
  return (error) => {
    throw interrupted(file, error.cause?.code ?? "network error");
  };
}

async function resumePoint(
  file: Download,
  part: string,
): Promise<{ have: number; range?: Record<string, string> }> {
  // Without a checksum, only the server's tag can vouch that the rest belongs to the same file.
  const tag = await readFile(`${part}.tag`, "utf8").catch(() => "");
  const have = file.sha256 || tag ? await sizeOf(part) : 0;
  if (!have) return { have: 0 };
  return { have, range: { range: `bytes=${have}-`, ...(!file.sha256 && { "if-range": tag }) } };
}

async function fetchRest(file: Download, part: string, transfer: Transfer): Promise<void> {
  const { have, range } = await resumePoint(file, part);
  if (have > 0 && have === file.bytes) return;
  const { fetch, signal } = transfer;
  const response = await fetch(file.url, {
    signal,
    headers: { "accept-encoding": "identity", ...range },
  }).catch(networkFailure(file));
  const body = response.body?.getReader();
  try {
    // The part is whole: the last attempt was stopped while it was being checked.
    if (response.status === 416 && response.headers.get("content-range") === `bytes */${have}`) return;
    if (!response.ok || !body) throw await refusal(file, part, response);
    const start = response.status === 206 ? have : 0;
    const length = response.headers.get("content-length");
    const total = file.bytes ?? (length ? start + Number(length) : undefined);
    await requireSpace(dirname(part), (total ?? 0) - start);
    if (start === 0) await writeFile(part, "");
    await writeFile(
      `${part}.tag`,
      response.headers.get("etag") ?? response.headers.get("last-modified") ?? "",
    );
    await append(body, file, { part, start, total }, transfer);
  } finally {
    await body?.cancel().catch(() => {});
  }
}

async function append(
  body: ReadableStreamDefaultReader<Uint8Array>,
  file: Download,
  { part, start, total }: { part: string; start: number; total: number | undefined },
  { onProgress }: Transfer,
): Promise<void> {
  const output = await open(part, "a");
  let done = start;
  const report = throttled(() => onProgress({ stage: "download", name: basename(file.path), done, total }));
  try {
    // A server that sends more than the file's size is cut off, and fails the checksum.
    while (done <= (total ?? done)) {
      const { value } = await body.read().catch(networkFailure(file));
      if (!value) break;
      await output.writeFile(value);
      done += value.length;
      report(done === total);
    }
    await output.sync();
  } finally {
    await output.close();
  }
  if (done < (total ?? 0)) throw interrupted(file, "it ended early");
}

async function refusal(file: Download, part: string, { status, headers }: Response): Promise<ProviderError> {
  // The server's file is shorter than our part, so it is another file.
  if (status === 416) await rm(part, { force: true });
  if (status === 429) {
    const message = `${new URL(file.url).host} is limiting downloads (HTTP 429). Try again later, or for Hugging Face set HF_TOKEN.`;
    return new ProviderError("not_installed", message, {
      retryable: true,
      retryAfterMs: throttledMs(headers) ?? 0,
    });
  }
  if (status === 416 || status >= 500) return interrupted(file, `HTTP ${status}`);
  return new ProviderError(
    "not_installed",
    `${new URL(file.url).host} answered HTTP ${status} for ${basename(file.path)}. Check the address, and that the file is public.`,
  );
}

function throttled(report: () => void): (force: boolean) => void {
  let reportedAt = Number.NEGATIVE_INFINITY;
  return (force) => {
    if (!force && performance.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
    reportedAt = performance.now();
    report();
  };
}

export async function sha256Of(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash, { signal });
  return hash.digest("hex");
}

async function verify(file: Download, part: string, signal: AbortSignal): Promise<void> {
  const sizeIsRight = file.bytes === undefined || file.bytes === (await sizeOf(part));
  const intact =
    sizeIsRight && (!file.sha256 || file.sha256.toLowerCase() === (await sha256Of(part, signal)));
  try {
    if (!intact)
      throw new ProviderError(
        "not_installed",
        `${basename(file.path)} did not match its checksum, and was deleted. Try again.`,
      );
    await file.verify?.(part);
  } catch (error) {
    await Promise.all([rm(part), rm(`${part}.tag`, { force: true })]);
    throw error;
  }
}
