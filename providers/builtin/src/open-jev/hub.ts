import { ProviderError } from "yeanay/provider";
import * as z from "zod/mini";
import { hubUrl } from "../catalogue/base-models";
import type { Transfer } from "../install/download";
import { hubOrigin } from "../install/hub-fetch";
import type { HubCommit } from "./managed-catalogue";

export type HubAccess = Pick<Transfer, "fetch" | "signal">;

/** A file of a snapshot. Git LFS knows a large one by its SHA-256, and git a small one by its object id. */
export interface RepositoryFile {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string | undefined;
  readonly gitId: string;
}

const REPLY_LIMIT_MS = 30_000;
const MAX_FILES = 1_000;

// These become parts of paths. Hugging Face allows neither "--", which its cache uses as a separator, nor "..".
export const repositorySchema = z
  .string()
  .check(z.regex(/^(?!.*(?:--|\.\.))\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/));
export const revisionSchema = z.string().check(z.regex(/^[0-9a-f]{40}$/i), z.toLowerCase());

const infoSchema = z.object({
  name: z.optional(repositorySchema),
  sha: revisionSchema,
  cardData: z.nullish(z.object({ license: z.nullish(z.union([z.string(), z.array(z.string())])) })),
});
const fileSchema = z.object({
  path: z.string(),
  oid: z.string(),
  size: z._default(z.int().check(z.gte(0)), 0),
  lfs: z.nullish(z.object({ oid: z.string().check(z.regex(/^[0-9a-f]{64}$/)) })),
});

/** Loaded late, since it is large and only Open-Jev needs it. */
const importHub = (): Promise<typeof import("@huggingface/hub")> =>
  import("@huggingface/hub").catch(() => {
    throw new ProviderError("not_installed", 'Run "npm install @huggingface/hub", and try again.');
  });

export function refusal(repository: string, why: string): ProviderError {
  return new ProviderError("unknown_model", `${repository} cannot be installed: ${why}.`);
}

/** Pins a repository to a commit, and reads the licence on its card there. */
export async function resolveCommit(
  { repository, revision }: HubCommit,
  hub: HubAccess,
): Promise<HubCommit & { licence: string }> {
  const {
    name = repository,
    sha,
    cardData,
  } = await askHub(repository, hub, async (fetch) => {
    const { modelInfo } = await importHub();
    const wanted = { name: repository, revision, additionalFields: ["sha" as const, "cardData" as const] };
    return infoSchema.parse(await modelInfo({ ...wanted, hubUrl: hubOrigin(), fetch }));
  });
  const licence = printable(String(cardData?.license ?? "")) || "no licence stated";
  return { repository: name, revision: sha, licence };
}

export async function listFiles(
  { repository, revision }: HubCommit,
  hub: HubAccess,
): Promise<RepositoryFile[]> {
  return askHub(repository, hub, async (fetch) => {
    const { listFiles } = await importHub();
    const files: RepositoryFile[] = [];
    const repo = { type: "model", name: repository } as const;
    for await (const entry of listFiles({ repo, revision, recursive: true, hubUrl: hubOrigin(), fetch })) {
      if (entry.type === "directory") continue;
      const { path, size, oid, lfs } = fileSchema.parse(entry);
      if (files.push({ path, bytes: size, sha256: lfs?.oid, gitId: oid }) > MAX_FILES)
        throw refusal(repository, "it has too many files");
    }
    return files;
  });
}

export function fileUrl({ repository, revision }: HubCommit, path: string): string {
  return hubUrl(hubOrigin(), { repository, revision }, path.split("/").map(encodeURIComponent).join("/"));
}

/** A repository's own words, made fit for a dialog or a terminal. */
export function printable(text: string): string {
  return text.replace(/\p{C}/gu, "?").slice(0, 120);
}

/** Runs `read` with a `fetch` that has a time limit, and whose failures say what to do. */
export async function askHub<T>(
  repository: string,
  { fetch, signal }: HubAccess,
  read: (fetch: HubAccess["fetch"]) => Promise<T>,
): Promise<T> {
  const limit = AbortSignal.timeout(REPLY_LIMIT_MS);
  const unreachable = (cause: string): never => {
    throw new ProviderError(
      "unreachable",
      `${new URL(hubOrigin()).host} gave no answer about ${repository} (${cause}). Try again.`,
    );
  };
  const failed = (): never => unreachable(limit.aborted ? "timed out" : "network error");
  return read(async (url, init) => {
    const response = await fetch(url, { ...init, signal: AbortSignal.any([signal, limit]) }).catch(failed);
    const { ok, status, headers } = response;
    const text = await response.text().catch(failed);
    if (status === 429 || status >= 500) unreachable(`HTTP ${status}`);
    if (!ok) throw refusal(repository, `it does not exist, or is private or gated (HTTP ${status})`);
    return new Response(text, { headers: { link: headers.get("link") ?? "" } });
  }).catch((error) => {
    signal.throwIfAborted();
    throw error instanceof ProviderError
      ? error
      : refusal(repository, "a reply is not the JSON that was expected");
  });
}
