import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { sizeOf } from "../install/disk";
import { repositorySchema, revisionSchema } from "./hub";
import { findManagedModel, type HubCommit, type ManagedModel, RUNTIME, sameName } from "./managed-catalogue";

const snapshotSchema = z.object({ repository: repositorySchema, revision: revisionSchema });
const receiptSchema = z.object({
  version: z.literal(1),
  model: z.object({
    name: z.string(),
    description: z.string(),
    licence: z.string(),
    checkpoint: snapshotSchema,
    base: snapshotSchema,
    downloadBytes: z.number(),
    diskBytes: z.number(),
    gpuBytes: z.number(),
  }),
  /** Each file's size, by its path in the hub folder. */
  files: z.record(z.string(), z.number()),
});

/** What an install put on disk, or set out to. */
export interface Receipt {
  readonly model: ManagedModel;
  readonly files: Readonly<Record<string, number>>;
  readonly path: string;
}

const FINISHED = ".json";
const UNFINISHED = ".unfinished";

/** A snapshot's folder in Hugging Face's cache layout. */
export function snapshotFolder({ repository, revision }: HubCommit): string {
  return join(`models--${repository.replace("/", "--")}`, "snapshots", revision);
}

/**
 * The folder of the managed models. A receipt is written before a model's first file and renamed after its last,
 * so an interrupted install can be resumed or removed, and is never taken for a whole one. Writers hold the lock.
 */
export class Store {
  readonly root: string;
  readonly hub: string;
  readonly runtime: string;
  readonly python: string;
  readonly source: string;
  /** Exists once the runtime is whole. Named for its pins, so that new ones rebuild it. */
  readonly runtimeMark: string;
  readonly #receipts: string;

  constructor(cacheDir: string) {
    const pins = JSON.stringify([RUNTIME.python, RUNTIME.packages, RUNTIME.source.sha256]);
    this.root = join(cacheDir, "managed");
    this.hub = join(this.root, "hub");
    this.runtime = join(this.root, "runtime");
    this.python = join(this.runtime, "venv", "bin", "python");
    this.source = join(this.runtime, "source");
    this.runtimeMark = join(
      this.runtime,
      "venv",
      `ready.v1.${createHash("sha256").update(pins).digest("hex").slice(0, 12)}`,
    );
    this.#receipts = join(this.root, "receipts");
  }

  async hasRuntime(): Promise<boolean> {
    return (await Promise.all([sizeOf(this.runtimeMark), sizeOf(this.python)])).every(
      (size) => size !== undefined,
    );
  }

  /** Every receipt that this version can read, the finished ones first. */
  async receipts(): Promise<Receipt[]> {
    const names = await readdir(this.#receipts).catch(() => []);
    const paths = [FINISHED, UNFINISHED].flatMap((end) => names.filter((name) => name.endsWith(end)));
    const receipts = await Promise.all(paths.map((name) => readReceipt(join(this.#receipts, name))));
    return receipts.filter((receipt) => receipt !== undefined);
  }

  /** The receipt of a model that is all there. A catalogue name stands for the commit that the catalogue pins. */
  async installed(
    name: string,
    revision: string | undefined = findManagedModel(name)?.checkpoint.revision,
  ): Promise<Receipt | undefined> {
    const receipt = (await this.receipts()).find(
      ({ model, path }) =>
        path.endsWith(FINISHED) &&
        sameName(model.name, name) &&
        (!revision || model.checkpoint.revision === revision),
    );
    if (!receipt || !(await this.hasRuntime())) return undefined;
    for (const [path, bytes] of Object.entries(receipt.files))
      if ((await sizeOf(join(this.hub, path))) !== bytes) return undefined;
    return receipt;
  }

  /** For a provider's fingerprint, which cannot wait. */
  installedRevision(name: string): string | undefined {
    try {
      const prefix = receiptPrefix(name);
      const file = readdirSync(this.#receipts).find(
        (file) => file.startsWith(prefix) && file.endsWith(FINISHED),
      );
      return file?.slice(prefix.length, -FINISHED.length);
    } catch {
      return undefined;
    }
  }

  /** What an install has still to write, given the runtime, a shared base and an earlier attempt. */
  async bytesToWrite(model: ManagedModel): Promise<number> {
    let have = (await this.hasRuntime()) ? RUNTIME.diskBytes : 0;
    for (const folder of this.#folders(model)) {
      for (const path of await readdir(folder, { recursive: true }).catch(() => []))
        have += (await sizeOf(join(folder, path))) ?? 0;
    }
    return Math.max(0, model.diskBytes - have);
  }

  async begin(model: ManagedModel, files: Receipt["files"]): Promise<Receipt> {
    const stem = join(this.#receipts, receiptPrefix(model.name) + model.checkpoint.revision);
    await mkdir(this.#receipts, { recursive: true });
    await writeFile(stem + UNFINISHED, JSON.stringify({ version: 1, model, files }), { flush: true });
    await rm(stem + FINISHED, { force: true });
    return { model, files, path: stem + UNFINISHED };
  }

  /** Marks an install as whole, and drops the model's other commits. */
  async finish({ model, path }: Receipt): Promise<void> {
    const finished = path.slice(0, -UNFINISHED.length) + FINISHED;
    await rename(path, finished);
    await this.remove(model.name, finished);
  }

  /** Deletes a model's files, less those that another needs, and the runtime with the last model. */
  async remove(name: string, keptReceipt?: string): Promise<boolean> {
    const all = await this.receipts();
    const doomed = all.filter(({ model, path }) => sameName(model.name, name) && path !== keptReceipt);
    const needed = all
      .filter((receipt) => !doomed.includes(receipt))
      .flatMap(({ model }) => this.#folders(model));
    for (const receipt of doomed) {
      // The receipt goes last, so that a removal which is interrupted can be run again.
      const path = receipt.path.replace(/\.json$/, UNFINISHED);
      if (path !== receipt.path) await rename(receipt.path, path);
      for (const folder of this.#folders(receipt.model))
        if (!needed.includes(folder)) await this.#delete(folder);
      if ((await readdir(this.#receipts).catch(() => [])).length <= 1) await this.#delete(this.runtime);
      await this.#delete(path);
    }
    return doomed.length > 0;
  }

  #folders({ checkpoint, base }: ManagedModel): string[] {
    return [checkpoint, base].map((snapshot) => join(this.hub, snapshotFolder(snapshot)));
  }

  /** Deletes a path, and those of our folders that this leaves empty. */
  async #delete(path: string): Promise<void> {
    await rm(path, { recursive: true, force: true });
    for (let folder = dirname(path); folder.startsWith(this.root); folder = dirname(folder))
      await rmdir(folder).catch(() => {});
  }
}

function receiptPrefix(name: string): string {
  return `${name.toLowerCase().replace("/", "--")}@`;
}

async function readReceipt(path: string): Promise<Receipt | undefined> {
  try {
    return { ...receiptSchema.parse(JSON.parse(await readFile(path, "utf8"))), path };
  } catch {
    return undefined;
  }
}
