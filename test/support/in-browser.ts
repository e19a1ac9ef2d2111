import { createReadStream, statSync } from "node:fs";
import { basename, join } from "node:path";
import { build, type InlineConfig, preview } from "vite";
import { MDEBERTA } from "../../providers/builtin/src/catalogue/base-models";
import { downloadBase } from "../../providers/builtin/src/install/install-converted";
import { baseFolder } from "../../training/src/places";
import { type Loopback, listen } from "./loopback";

export interface Mirror extends Loopback {
  /** Each request's file and first byte. */
  readonly requests: [string, number][];
  /** The next download of the weights breaks off after this many bytes. */
  breakAt?: number;
}

/** The base model on loopback, served as the hub serves it to a page. */
export async function hubMirror(): Promise<Mirror> {
  await downloadBase(MDEBERTA, baseFolder(), {
    fetch,
    signal: new AbortController().signal,
    onProgress: () => {},
  });
  const requests: Mirror["requests"] = [];
  const server = await listen((_, response, request) => {
    const name = basename(request.url ?? "");
    const [path, start] = [join(baseFolder(), name), Number(request.headers.range?.match(/\d+/) ?? 0)];
    const { size } = statSync(path);
    const end = name === MDEBERTA.weights.name ? mirror.breakAt : undefined;
    if (end) mirror.breakAt = undefined;
    requests.push([name, start]);
    response.writeHead(start ? 206 : 200, {
      "access-control-allow-origin": "*",
      ...(start && { "content-range": `bytes ${start}-${size - 1}/${size}` }),
    });
    createReadStream(path, { start, end }).pipe(response);
  });
  const mirror: Mirror = { ...server, requests };
  return mirror;
}

/** Builds a site with Vite, and serves its files and nothing else. */
export async function staticSite(config: InlineConfig): Promise<{ url: string; close(): Promise<void> }> {
  await build({ ...config, logLevel: "error" });
  const server = await preview({
    ...config,
    logLevel: "error",
    preview: { ...config.preview, host: "127.0.0.1", port: 0 },
  });
  return { url: server.resolvedUrls?.local[0] as string, close: () => server.close() };
}
