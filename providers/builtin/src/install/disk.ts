import { stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { ProviderError } from "yeanay/provider";

export function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(2)} GB`;
}

/** A file's size, or nothing if there is no such file. */
export async function sizeOf(path: string): Promise<number | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : undefined;
}

/** The free space where `folder` is, or would be made. */
export async function freeBytes(folder: string): Promise<number> {
  try {
    const { bavail, bsize } = await statfs(folder);
    return bavail * bsize;
  } catch (error) {
    if (dirname(folder) === folder) throw error;
    return freeBytes(dirname(folder));
  }
}

export async function requireSpace(folder: string, bytes: number): Promise<void> {
  const free = await freeBytes(folder);
  if (free >= bytes) return;
  throw new ProviderError(
    "not_installed",
    `Not enough disk space: ${gigabytes(bytes)} is needed in ${folder}, and ${gigabytes(free)} is free. Free some, or set cacheDir.`,
  );
}

/** Says what to do about a file system error. */
export function diskFailure(error: unknown, folder: string): ProviderError {
  if (error instanceof ProviderError) return error;
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOSPC" || code === "EDQUOT") {
    return new ProviderError(
      "not_installed",
      `The disk that holds ${folder} is full. Free some space, or set cacheDir; the download will resume.`,
    );
  }
  return new ProviderError(
    "not_installed",
    `The model could not be installed in ${folder} (${message}). Check the folder, or set cacheDir.`,
  );
}
