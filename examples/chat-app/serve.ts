import { once } from "node:events";
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { json } from "node:stream/consumers";
import { YeanayError } from "yeanay";

/** Handlers by name. Each serves `POST /api/<name>`, and its signal aborts when the page stops waiting. */
export type Api = Readonly<Record<string, (body: unknown, signal: AbortSignal) => Promise<unknown>>>;

export interface Server {
  readonly url: string;
  close(): Promise<void>;
}

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string | Buffer;
}

const PUBLIC = new URL("public/", import.meta.url);
const FILES = new Set(readdirSync(PUBLIC));
const MAX_BODY_MB = 32;
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};
const HEADERS = {
  "content-security-policy": "default-src 'self'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** Serves the page and its API on loopback, to that page alone. Port 0 takes any free one. */
export async function serve(api: Api, port: number): Promise<Server> {
  const server = createServer(async (request, response) => {
    const abandoned = new AbortController();
    response.on("close", () => abandoned.abort());
    const { status, type, body } = await route(api, request, abandoned.signal).catch(toRefusal);
    response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function route(api: Api, request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
  const { host = "", origin, "content-length": length } = request.headers;
  // Another site can point its own name at 127.0.0.1, and would then count as this origin.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host))
    return refuse(403, "Open this app at 127.0.0.1 or localhost.");
  const [path = ""] = (request.url ?? "").split("?");
  if (request.method === "GET") return readPublic(path.slice(1) || "index.html");
  // Any page can post to loopback, and these calls can spend the user's credit.
  if (origin !== `http://${host}`) return refuse(403, "Only the app's own page may call this.");
  const name = path.replace("/api/", "");
  if (request.method !== "POST" || !Object.hasOwn(api, name)) return refuse(404, "There is no such call.");
  if (!(Number(length) <= MAX_BODY_MB * 2 ** 20))
    return refuse(413, `A request may have up to ${MAX_BODY_MB} MB.`);
  return asJson(200, await api[name]?.(await json(request), signal));
}

async function readPublic(name: string): Promise<Reply> {
  if (!FILES.has(name)) return refuse(404, "There is no such file.");
  return {
    status: 200,
    type: TYPES[extname(name)] ?? "text/plain",
    body: await readFile(new URL(name, PUBLIC)),
  };
}

function toRefusal(error: unknown): Reply {
  if (error instanceof YeanayError || error instanceof SyntaxError) return refuse(400, error.message);
  console.error(error);
  return refuse(500, "Something went wrong. The terminal has the details.");
}

function refuse(status: number, message: string): Reply {
  return asJson(status, { message });
}

function asJson(status: number, value: unknown): Reply {
  return { status, type: "application/json", body: JSON.stringify(value ?? null) };
}
