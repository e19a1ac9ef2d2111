import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { ProviderError } from "yeanay/provider";
import { diskFailure, sizeOf } from "../install/disk";
import { download, type Transfer } from "../install/download";
import { installConverted, installedPath } from "../install/install-converted";
import { withLock } from "../install/lock";
import {
  CONVERTED_MODELS,
  type ConvertedModel,
  DEFAULT_MODEL,
  findConvertedModel,
  howToInstall,
  installedName,
  MULTI_MODEL,
  MULTI_MODELS,
} from "./converted-models";
import { modelOfAdapter } from "./own-adapter";

/** Where a model's file is, or will be once it is installed. */
export interface ModelSource {
  readonly name: string;
  readonly path: string;
  readonly fingerprint: string;
  readonly catalogued?: ConvertedModel;
  /** Missing for a file of the user's own. */
  readonly install?: (transfer: Transfer) => Promise<void>;
  /** What to do when the file is not there. */
  readonly missing: string;
}

export interface SourceOptions {
  readonly cacheDir: string;
  readonly download: boolean;
  readonly sha256?: string;
  readonly adapter?: string;
}

export function resolveSource(
  model: string | undefined,
  { cacheDir, download, sha256, adapter }: SourceOptions,
): ModelSource {
  if (adapter !== undefined) return adapterSource(localPath(adapter), cacheDir);
  const name = model ?? DEFAULT_MODEL;
  // A host that may not download must not lose its decisions to an upgrade of this package.
  const standIns = name === MULTI_MODEL && !download ? MULTI_MODELS : [];
  const catalogued =
    standIns.find((version) => existsSync(installedPath(version, cacheDir))) ?? findConvertedModel(name);
  if (catalogued) return catalogueSource(catalogued, cacheDir);
  if (/^https?:\/\//i.test(name)) return urlSource(new URL(name), cacheDir, sha256);
  return fileSource(localPath(name));
}

function localPath(given: string): string {
  return given.startsWith("file:") ? fileURLToPath(given) : resolve(given.replace(/^~(?=[/\\])/, homedir()));
}

function adapterSource(path: string, cacheDir: string): ModelSource {
  try {
    return catalogueSource(modelOfAdapter(path), cacheDir);
  } catch (error) {
    const missing = `The adapter ${path} cannot be used: ${(error as Error).message}.`;
    return { name: "adapter", path: "", fingerprint: path, missing };
  }
}

function catalogueSource(model: ConvertedModel, cacheDir: string): ModelSource {
  return {
    name: model.name,
    path: installedPath(model, cacheDir),
    fingerprint: installedName(model),
    catalogued: model,
    install: (transfer) => installConverted(model, cacheDir, transfer),
    missing: howToInstall(model),
  };
}

function urlSource(url: URL, cacheDir: string, sha256: string | undefined): ModelSource {
  // The address of a file's page on Hugging Face, which is what a browser shows, gives HTML.
  if (url.hostname === "huggingface.co")
    url.pathname = url.pathname.replace(/^(\/[^/]+\/[^/]+)\/blob\//, "$1/resolve/");
  const name =
    basename(url.pathname)
      .replace(/\.gguf$/i, "")
      .replace(/[^\w.-]/g, "_")
      .slice(0, 100) || "model";
  const fingerprint = sha256?.toLowerCase() ?? createHash("sha256").update(url.href).digest("hex");
  const path = join(cacheDir, "models", `${name}.${fingerprint.slice(0, 12)}.gguf`);
  const file = {
    url: url.href,
    path,
    sha256,
    verify: (part: string) => requireGguf(part, `The download from ${url.host}`),
  };
  return {
    name,
    path,
    fingerprint,
    install: (transfer) =>
      withLock(path, transfer.signal, (signal) => download(file, { ...transfer, signal })).catch((error) => {
        throw diskFailure(error, dirname(path));
      }),
    missing: `${name} is not downloaded. Pass download: true and await client.ready() to fetch it.`,
  };
}

function fileSource(path: string): ModelSource {
  const names = CONVERTED_MODELS.flatMap(({ name, pinnedName }) => [
    ...new Set([name, pinnedName ?? name]),
  ]).join(", ");
  return {
    name: basename(path).replace(/\.gguf$/i, ""),
    path,
    fingerprint: `${path}:${existsSync(path) && statSync(path).size}`,
    missing: `There is no file at ${path}. Give a GGUF's path or URL, or a catalogue name such as ${names}.`,
  };
}

export async function isPresent({ path }: ModelSource): Promise<boolean> {
  return (await sizeOf(path)) !== undefined;
}

export async function requireGguf(path: string, label: string = path): Promise<void> {
  const magic = await text(createReadStream(path, { end: 3 })).catch((error: Error) => {
    throw new ProviderError("not_installed", `${label} cannot be read (${error.message}).`);
  });
  if (magic !== "GGUF")
    throw new ProviderError(
      "not_installed",
      `${label} is not a GGUF file. Use a model in llama.cpp's GGUF format.`,
    );
}
