import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Loopback {
  readonly baseUrl: string;
  /** Requests that are neither answered nor abandoned. */
  openRequests(): number;
  close(): Promise<void>;
}

export type Handler = (body: string, response: ServerResponse, request: IncomingMessage) => unknown;

export async function listen(handle: Handler): Promise<Loopback> {
  let open = 0;
  const server = createServer((request, response) => {
    open++;
    response.on("close", () => open--);
    text(request).then(
      (body) => handle(body, response, request),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    openRequests: () => open,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

export async function freePort(): Promise<number> {
  const server = await listen(() => {});
  await server.close();
  return Number(new URL(server.baseUrl).port);
}

export function sendJson(response: ServerResponse, body: unknown, status = 200, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
