// The page's private file system holds `yeanay/<file>`, and `<file>.ready` once that is whole.
import { type ByteSource, TRUNCATED } from "../../weights/byte-source";

/** The parts of the worker-only API that are used here. TypeScript's DOM library lacks them. */
export interface OpenFile {
  getSize(): number;
  read(target: Uint8Array, options: { at: number }): number;
  write(bytes: Uint8Array, options: { at: number }): number;
  truncate(size: number): void;
  flush(): void;
  close(): void;
}
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

export const FOLDER = "yeanay";

export async function modelFolder(): Promise<FileSystemDirectoryHandle> {
  return (await navigator.storage.getDirectory()).getDirectoryHandle(FOLDER, { create: true });
}

export async function isStored(file: string): Promise<boolean> {
  const folder = await modelFolder();
  return folder.getFileHandle(`${file}.ready`).then(
    () => true,
    () => false,
  );
}

export async function setStored(file: string, isWhole: boolean): Promise<void> {
  const folder = await modelFolder();
  await (isWhole
    ? folder.getFileHandle(`${file}.ready`, { create: true })
    : folder.removeEntry(`${file}.ready`));
}

/** Only one worker may hold a file this way. */
export async function openToWrite(name: string): Promise<OpenFile> {
  const handle = await (await modelFolder()).getFileHandle(name, { create: true });
  return (handle as unknown as { createSyncAccessHandle(): Promise<OpenFile> }).createSyncAccessHandle();
}

export function append(file: OpenFile, bytes: Uint8Array): void {
  if (file.write(bytes, { at: file.getSize() }) !== bytes.length)
    throw new Error("the browser's storage is full");
}

export function sourceOf(file: OpenFile): ByteSource {
  return {
    size: file.getSize(),
    readInto(target, at) {
      if (file.read(target, { at }) < target.length) throw new Error(TRUNCATED);
    },
    close: () => file.close(),
  };
}

/** Slower than `openToWrite()`, but any number of tabs may do it at once. */
export async function openToRead(name: string): Promise<ByteSource> {
  return blobSource(await (await (await modelFolder()).getFileHandle(name)).getFile());
}

export function blobSource(blob: Blob): ByteSource {
  const reader = new FileReaderSync();
  return {
    size: blob.size,
    readInto: (target, at) =>
      target.set(new Uint8Array(reader.readAsArrayBuffer(blob.slice(at, at + target.length)))),
    close: () => {},
  };
}

export async function removeStored(): Promise<void> {
  await navigator.locks.request(FOLDER, async () => {
    await modelFolder();
    await (await navigator.storage.getDirectory()).removeEntry(FOLDER, { recursive: true });
  });
}
