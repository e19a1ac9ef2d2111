import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { systemOneReply } from "./fake-servers";
import { startFaultServer } from "./fault-server";
import { listen, sendJson } from "./loopback";

const THIS_FILE = fileURLToPath(import.meta.url);

/** Runs a loopback server in a process of its own, so that a benchmark does not measure it too. */
export async function serverProcess(faultSeed?: number): Promise<{ baseUrl: string; stop(): void }> {
  const child = fork(THIS_FILE, faultSeed === undefined ? [] : [`${faultSeed}`]);
  const [baseUrl] = await once(child, "message");
  return { baseUrl, stop: () => child.disconnect() };
}

if (process.argv[1] === THIS_FILE) {
  const seed = process.argv[2];
  const server = await (seed
    ? startFaultServer(Number(seed))
    : listen((body, response) => sendJson(response, systemOneReply(JSON.parse(body)))));
  process.on("disconnect", () => process.exit()).send?.(server.baseUrl);
}
