import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { EngineError, type Job } from "../../calls/messages";
import { type HubFile, hubUrl, MDEBERTA } from "../../catalogue/base-models";
import { type ByteSource, readBytes } from "../../weights/byte-source";
import { Safetensors } from "../../weights/safetensors";
import { convertEncoder } from "../convert/convert";
import {
  append,
  blobSource,
  FOLDER,
  isStored,
  modelFolder,
  type OpenFile,
  openToWrite,
  setStored,
  sourceOf,
} from "./storage";

export interface WebInstall {
  readonly name: string;
  readonly file: string;
  readonly hub: string;
  readonly adapter: { readonly url: string; readonly sha256: string };
}

const HASH_BYTES = 1 << 22;
const PROGRESS_BYTES = 1 << 21;

/** Downloads the base, converts it, and keeps only the result. One tab does so, and the others wait for it. */
export async function installInStorage(install: WebInstall, job: Job): Promise<void> {
  try {
    await navigator.locks.request(
      FOLDER,
      async () => (await isStored(install.file)) || downloadAndConvert(install, job),
    );
  } catch (error) {
    const message = `${install.name} could not be installed (${(error as Error).message}). Try again, and the download will resume.`;
    throw new EngineError("not_installed", message);
  }
}

async function downloadAndConvert({ name, file, hub, adapter }: WebInstall, job: Job): Promise<void> {
  const adapterBytes = blobSource(await (await fetch(adapter.url)).blob());
  if (digestOf(adapterBytes) !== adapter.sha256)
    throw new Error(`${adapter.url} is not the package's adapter`);
  const parts = [...MDEBERTA.support, MDEBERTA.weights];
  const sources: ByteSource[] = [];
  for (const part of parts) sources.push(await download(part, hub, job));
  const [tokenizer, weights] = sources as [ByteSource, ByteSource];
  const out = await openToWrite(file);
  out.truncate(0);
  await convertEncoder(
    {
      base: new Safetensors(weights),
      adapter: new Safetensors(adapterBytes),
      tokenizerJson: new TextDecoder().decode(readBytes(tokenizer, 0, tokenizer.size)),
    },
    (bytes) => append(out, bytes),
    (done, total) => job.progress?.({ stage: "convert", name, done, total }),
  );
  out.flush();
  for (const open of [out, ...sources]) open.close();
  await setStored(file, true);
  for (const part of parts) await (await modelFolder()).removeEntry(part.sha256);
}

/** Resumes where the last attempt ended. */
async function download(part: HubFile, hub: string, job: Job): Promise<ByteSource> {
  const file = await openToWrite(part.sha256);
  if (file.getSize() < part.bytes) await fetchRest(part, hubUrl(hub, MDEBERTA, part.name), file, job);
  const source = sourceOf(file);
  if (digestOf(source) === part.sha256) return source;
  file.truncate(0);
  throw new Error(`${part.name} did not match its checksum, and was deleted`);
}

async function fetchRest(
  { name, bytes: total }: HubFile,
  url: string,
  file: OpenFile,
  job: Job,
): Promise<void> {
  const headers = file.getSize() > 0 ? { range: `bytes=${file.getSize()}-` } : undefined;
  const { ok, status, body } = await fetch(url, { headers, cache: "no-store" });
  if (!ok || !body) throw new Error(`${new URL(url).host} answered HTTP ${status} for ${name}`);
  if (status !== 206) file.truncate(0);
  const reader = body.getReader();
  // A server that sends more than the file's size is cut off, and fails the checksum.
  for (let done = file.getSize(), reported = done; done < total; done = file.getSize()) {
    const { value } = await reader.read();
    if (!value) throw new Error(`the download of ${name} ended early`);
    append(file, value);
    const now = done + value.length;
    if (now - reported < PROGRESS_BYTES && now < total) continue;
    reported = now;
    job.progress?.({ stage: "download", name, done: now, total });
  }
  await reader.cancel();
}

function digestOf(source: ByteSource): string {
  const hash = sha256.create();
  for (let at = 0; at < source.size; at += HASH_BYTES)
    hash.update(readBytes(source, at, Math.min(HASH_BYTES, source.size - at)));
  return bytesToHex(hash.digest());
}
