import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { type Parent, toList, toNumber, usageError, withoutUndefined } from "../flags";
import { providerCommand } from "../provider-flags";
import type { Terminal } from "../terminal";
import { withClient } from "../with-client";

const DEFAULT_PORT = 8787;
const DEADLINE_MS = 30_000;
/** Longer than a load balancer keeps an idle connection, so that it is the one to close it. */
const KEEP_ALIVE_MS = 75_000;

export function serveCommand(parent: Parent, terminal: Terminal): void {
  providerCommand(parent, "serve")
    .description("serve a provider over System One and OpenAI's decisions, to many workers")
    .option("--port <number>", "0 takes any free one", toNumber, DEFAULT_PORT)
    .option("--host <address>", "where to listen; any but loopback needs a key", "127.0.0.1")
    .option("--allow-host <name>", "a host name to answer under; repeatable", toList)
    .option("--allow-origin <origin>", "a web page that may call it; repeatable", toList)
    .option("--deadline-ms <ms>", "the longest that a request waits for its answers", toNumber, DEADLINE_MS)
    .option(
      "--max-pending <number>",
      "requests under way, beyond which it answers 429 (default: 256)",
      toNumber,
    )
    .addHelpText("after", "\nThe key that callers must send is read from the variable YEANAY_API_KEY.")
    .action(async (flags) => {
      const { port, host, deadlineMs, maxPending } = flags;
      const apiKey = process.env.YEANAY_API_KEY?.trim() || undefined;
      const [{ createHandler }, { isLoopback }, { createAdaptorServer }] = await Promise.all([
        import("../../server"),
        import("../../server/access"),
        import("@hono/node-server"),
      ]);
      if (!apiKey && !isLoopback(host))
        throw usageError(
          "To listen beyond this computer, set YEANAY_API_KEY to the key that callers must send.",
        );
      if (!Number.isInteger(port) || port < 0 || port > 65_535)
        throw usageError("--port must be from 0 to 65535.");
      await withClient(flags, terminal, async (client) => {
        const options = {
          apiKey,
          allowedHosts: flags.allowHost,
          allowedOrigins: flags.allowOrigin,
          deadlineMs,
          maxPending,
        };
        const fetch = createHandler(client, withoutUndefined(options));
        const serverOptions = {
          keepAliveTimeout: KEEP_ALIVE_MS,
          requestTimeout: DEADLINE_MS,
          connectionsCheckingInterval: 5_000,
        };
        const server = createAdaptorServer({ fetch, serverOptions, overrideGlobalObjects: false }) as Server;
        await once(server.listen(port, host), "listening").catch(({ code }) => {
          throw usageError(
            `It cannot listen at ${host}, port ${port} (${code}). Try another --port or --host.`,
          );
        });
        client.on(
          "request",
          ({ failure }) =>
            failure &&
            failure.reason !== "cancelled" &&
            terminal.note(`${failure.reason}: ${failure.message}`),
        );
        const url = `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
        terminal.finish({ json: { url }, text: `Listening at ${url}`, exitCode: 0 });
        await stopRequested(terminal.signal);
        await drain(server, deadlineMs);
      });
    });
}

function stopRequested(interrupted: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    // Not `once`: a library that cleans up on signals ends the process when it finds itself the only listener.
    process.on("SIGTERM", () => resolve());
    interrupted.addEventListener("abort", () => resolve());
  });
}

/** Takes no new request, and finishes those under way. */
async function drain(server: Server, limitMs: number): Promise<void> {
  const sweeping = setInterval(() => server.closeIdleConnections(), 50);
  const limit = setTimeout(() => server.closeAllConnections(), Math.min(limitMs, 2 ** 30) + 1_000);
  // A caller that keeps its connection busy would otherwise never let it be idle.
  server.prependListener("request", (_, response) => response.setHeader("connection", "close"));
  await once(server.close(), "close");
  clearInterval(sweeping);
  clearTimeout(limit);
}
