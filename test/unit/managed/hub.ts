import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { HubCommit } from "../../../providers/builtin/src/open-jev/managed-catalogue";

type Files = Record<string, string | Buffer>;

export const sha256 = (data: string | Buffer) => createHash("sha256").update(data).digest("hex");

function treeEntry([path, content]: [string, string | Buffer]) {
  const size = Buffer.byteLength(content);
  const oid = createHash("sha1").update(`blob ${size}\0`).update(content).digest("hex");
  return {
    type: "file",
    path,
    size,
    oid,
    ...(/\.(safetensors|pt)$/.test(path) && { lfs: { oid: sha256(content) } }),
  };
}

/** Hugging Face, GitHub and a package index in one loopback server. */
export class Hub {
  readonly requests: { path: string; range?: string }[] = [];
  readonly files = new Map<string, string | Buffer>();
  /** Paths that hold this are sent by half, and never finished. */
  stall: string | undefined;
  stalled = false;
  /** Paths that hold the first are answered with the second. */
  refuse: [string, number] | undefined;
  url = "";
  readonly #server = createServer((request, response) => this.#answer(request, response));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  publish({ repository, revision }: HubCommit, files: Files, license: string | null = "apache-2.0") {
    const info = JSON.stringify({ id: repository, sha: revision, cardData: { license } });
    const tree = [
      { type: "directory", path: "package", oid: "0", size: 0 },
      ...Object.entries(files).map(treeEntry),
    ];
    for (const name of [repository, repository.toLowerCase()])
      for (const ref of ["main", revision]) this.files.set(`/api/models/${name}/revision/${ref}`, info);
    this.files.set(`/api/models/${repository}/tree/${revision}`, JSON.stringify(tree));
    for (const [path, content] of Object.entries(files))
      this.files.set(`/${repository}/resolve/${revision}/${path}`, content);
  }

  publishWheel(file: string, content: string | Buffer) {
    const page = `/simple/${file.split("-")[0]}/`;
    this.files.set(`/wheels/${file}`, content);
    this.files.set(
      page,
      `${this.files.get(page) ?? ""}<a href="/wheels/${file}#sha256=${sha256(content)}">${file}</a>`,
    );
  }

  fetched(part: string) {
    return this.requests.filter(({ path }) => path.includes(part));
  }

  #answer({ url = "", headers: { range }, method }: IncomingMessage, response: ServerResponse) {
    const path = decodeURIComponent(url.split("?")[0] ?? "");
    this.requests.push({ path, range });
    const content = this.files.get(path);
    if (this.refuse && path.includes(this.refuse[0])) return response.writeHead(this.refuse[1]).end();
    if (content === undefined) return response.writeHead(404).end();
    const start = Number(/^bytes=(\d+)-$/.exec(range ?? "")?.[1] ?? 0);
    const body = Buffer.from(content).subarray(start);
    response.writeHead(start ? 206 : 200, {
      "content-length": body.length,
      "content-type": "text/html",
      etag: '"1"',
    });
    if (!this.stall || !path.includes(this.stall) || method === "HEAD") return response.end(body);
    response.write(body.subarray(0, body.length >> 1));
    this.stalled = true;
  }
}
