import { ProviderError } from "yeanay/provider";
import * as z from "zod/mini";
import { hubUrl } from "../catalogue/base-models";
import { hubOrigin, type Transfer } from "../install/download";
import type { Snapshot } from "./managed-catalogue";

export type HubAccess = Pick<Transfer, "fetch" | "signal">;

/** A file of a snapshot. Git LFS knows a large one by its SHA-256, and git a small one by its object id. */
export interface RepositoryFile {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string | undefined;
  readonly gitId: string;
}

const REPLY_LIMIT_MS = 30_000;

// These become parts of paths. Hugging Face allows neither "--", which its cache uses as a separator, nor "..".
export const repositorySchema = z
  .string()
  .check(z.regex(/^(?!.*(?:--|\.\.))\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/));
export const revisionSchema = z.string().check(z.regex(/^[0-9a-f]{40}$/i), z.toLowerCase());

const infoSchema = z.object({
  id: z.optional(repositorySchema),
  sha: revisionSchema,
  cardData: z.nullish(z.object({ license: z.nullish(z.union([z.string(), z.array(z.string())])) })),
});
const treeSchema = z.array(
  z.object({
    type: z.string(),
    path: z.string(),
    oid: z.string(),
    size: z._default(z.int().check(z.gte(0)), 0),
    lfs: z.nullish(z.object({ oid: z.string().check(z.regex(/^[0-9a-f]{64}$/)) })),
  }),
);

export function refusal(repository: string, why: string): ProviderError {
  return new ProviderError("unknown_model", `${repository} cannot be installed: ${why}.`);
}

/** Pins a repository to a commit, and reads the licence on its card there. */
export async function resolveSnapshot(
  { repository, revision }: Snapshot,
  hub: HubAccess,
): Promise<Snapshot & { licence: string }> {
  const url = `${hubOrigin()}/api/models/${repository}/revision/${revision}`;
  const { id = repository, sha, cardData } = await getJson(url, repository, infoSchema, hub);
  const licence = printable(String(cardData?.license ?? "")) || "no licence stated";
  return { repository: id, revision: sha, licence };
}

export async function listFiles(
  { repository, revision }: Snapshot,
  hub: HubAccess,
): Promise<RepositoryFile[]> {
  const url = `${hubOrigin()}/api/models/${repository}/tree/${revision}?recursive=true`;
  return (await getJson(url, repository, treeSchema, hub))
    .filter(({ type }) => type !== "directory")
    .map(({ path, size, oid, lfs }) => ({ path, bytes: size, sha256: lfs?.oid, gitId: oid }));
}

export function fileUrl({ repository, revision }: Snapshot, path: string): string {
  return hubUrl(hubOrigin(), { repository, revision }, path.split("/").map(encodeURIComponent).join("/"));
}

/** A repository's own words, made fit for a dialog or a terminal. */
export function printable(text: string): string {
  return text.replace(/\p{C}/gu, "?").slice(0, 120);
}

export async function getJson<T>(
  url: string,
  repository: string,
  schema: z.ZodMiniType<T>,
  { fetch, signal }: HubAccess,
): Promise<T> {
  const unreachable = (cause: string): never => {
    signal.throwIfAborted();
    throw new ProviderError(
      "unreachable",
      `${new URL(url).host} gave no answer about ${repository} (${cause}). Try again.`,
    );
  };
  const limit = AbortSignal.timeout(REPLY_LIMIT_MS);
  const failed = (): never => unreachable(limit.aborted ? "timed out" : "network error");
  const response = await fetch(url, { signal: AbortSignal.any([signal, limit]) }).catch(failed);
  const text = await response.text().catch(failed);
  if (response.status === 429 || response.status >= 500) unreachable(`HTTP ${response.status}`);
  if (!response.ok)
    throw refusal(repository, `it does not exist, or is private or gated (HTTP ${response.status})`);
  if (response.headers.get("link")?.includes('rel="next"'))
    throw refusal(repository, "it has too many files");
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw refusal(repository, `${new URL(url).pathname} is not the JSON that was expected`);
  }
}
