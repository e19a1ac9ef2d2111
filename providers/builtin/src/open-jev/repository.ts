import { posix } from "node:path";
import * as z from "zod/mini";
import {
  askHub,
  fileUrl,
  type HubAccess,
  listFiles,
  printable,
  type RepositoryFile,
  refusal,
  repositorySchema,
  resolveCommit,
  revisionSchema,
} from "./hub";
import { type HubCommit, type ManagedModel, RUNTIME } from "./managed-catalogue";

export const CHECKPOINT_FOLDER = "package/checkpoint";

const MANIFEST = "release-manifest.json";
const MAX_MANIFEST_BYTES = 1_000_000;
const ARTIFACT_TYPE = "qwen_lora_adapter_plus_scalar_decision_head";
const GPU_BYTES_PER_BASE_BYTE = 1.05;

const DATA_FILE = /\.(?:safetensors|json|txt|jinja|md|model|tiktoken)$|^\.gitattributes$/;
const LICENCE_FILE = /^(?:licen[cs]e|notice|copying)(?:[-_][\w-]+(?:\.\d+)*)?$/i;

/** The `owner/name` in what a user typed or pasted, which may be the address of the repository's page. */
export function repositoryIn(text: string): string | undefined {
  const page =
    /^(?:https?:\/\/)?(?:www\.)?(?:huggingface|hf)\.co\/([^/]+\/[^/?#]+)(?:\/tree\/main)?\/?(?:[?#].*)?$/i;
  return repositorySchema.safeParse(page.exec(text.trim())?.[1] ?? text.trim().replace(/\/$/, "")).data;
}

function isPlainPath(path: string): boolean {
  return !/[\\\p{C}]/u.test(path) && path.split("/").every((part) => !/^\.{0,2}$/.test(part));
}

/** The one pickle is the decision head, which Open-Jev reads as bare tensors. */
function isData({ path }: RepositoryFile): boolean {
  const name = posix.basename(path);
  return (
    isPlainPath(path) &&
    (DATA_FILE.test(name) || LICENCE_FILE.test(name) || path === `${CHECKPOINT_FOLDER}/head.pt`)
  );
}

function packageFiles(files: readonly RepositoryFile[]): RepositoryFile[] {
  return files.filter((file) => isData(file) && file.path.startsWith("package/"));
}

/** A base model's pictures, scripts and pickles are left where they are. */
async function baseFiles(base: HubCommit, hub: HubAccess): Promise<RepositoryFile[]> {
  const files = (await listFiles(base, hub)).filter(isData);
  if (files.some(({ path }) => path.endsWith(".safetensors"))) return files;
  throw refusal(base.repository, "it has no .safetensors weights");
}

/** Everything that a model needs from the hub. */
export async function filesToFetch(
  { checkpoint, base }: ManagedModel,
  hub: HubAccess,
): Promise<(RepositoryFile & { snapshot: HubCommit })[]> {
  return [
    ...packageFiles(await listFiles(checkpoint, hub)).map((file) => ({ ...file, snapshot: checkpoint })),
    ...(await baseFiles(base, hub)).map((file) => ({ ...file, snapshot: base })),
  ];
}

/** Describes a repository that the runtime can load, or throws the reason why it cannot. It fetches no weights. */
export async function inspectRepository(wanted: HubCommit, hub: HubAccess): Promise<ManagedModel> {
  const { licence, ...checkpoint } = await resolveCommit(wanted, hub);
  const files = await listFiles(checkpoint, hub);
  const base = await readManifest(checkpoint, files, hub);
  checkFiles(checkpoint.repository, files);
  const baseLicence = (await resolveCommit(base, hub)).licence;
  const baseBytes = totalBytes(await baseFiles(base, hub));
  const downloadBytes = totalBytes(packageFiles(files)) + baseBytes;
  return {
    name: checkpoint.repository,
    description: `Experimental. A decision model on ${base.repository}, from a repository.`,
    licence: `${licence} (checkpoint), ${baseLicence} (base), ${RUNTIME.licence}`,
    checkpoint,
    base,
    downloadBytes,
    diskBytes: downloadBytes + RUNTIME.diskBytes,
    gpuBytes: Math.round(baseBytes * GPU_BYTES_PER_BASE_BYTE),
  };
}

function totalBytes(files: readonly RepositoryFile[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}

function checkFiles(repository: string, files: readonly RepositoryFile[]): void {
  const stranger = files.find((file) => !isData(file));
  if (stranger)
    throw refusal(
      repository,
      `it holds "${printable(stranger.path)}", and only weights, text and licences are allowed`,
    );
  if (!files.some(({ path }) => path.startsWith(`${CHECKPOINT_FOLDER}/`)))
    throw refusal(repository, `it has no ${CHECKPOINT_FOLDER} folder`);
}

/** Checks the manifest, and gives the base model that it names. */
async function readManifest(
  checkpoint: HubCommit,
  files: readonly RepositoryFile[],
  hub: HubAccess,
): Promise<HubCommit> {
  const { repository } = checkpoint;
  const listed = files.find(({ path }) => path === MANIFEST);
  if (!listed) throw refusal(repository, `it has no ${MANIFEST}, so it is not an Open-Jev checkpoint`);
  if (listed.bytes > MAX_MANIFEST_BYTES) throw refusal(repository, `its ${MANIFEST} is over 1 MB`);
  const manifest = await askHub(repository, hub, async (fetch) =>
    z.looseObject({}).parse(await (await fetch(fileUrl(checkpoint, MANIFEST))).json()),
  );
  const field = <T>(name: string, schema: z.ZodMiniType<T>, expected: string): T => {
    const result = schema.safeParse(manifest[name]);
    if (result.success) return result.data;
    const found = printable(JSON.stringify(manifest[name]) ?? "missing");
    throw refusal(repository, `${name} in its ${MANIFEST} is ${found}, and must be ${expected}`);
  };
  field("artifact_type", z.literal(ARTIFACT_TYPE), ARTIFACT_TYPE);
  field(
    "base_weights_included",
    z.custom((value) => value !== true),
    "false",
  );
  return {
    repository: field("base_model", repositorySchema, "a plain owner/name"),
    revision: field("base_revision", revisionSchema, "a commit of 40 hexadecimal digits"),
  };
}
