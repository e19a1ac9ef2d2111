import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { freePort } from "./loopback";
import { chatModelPath } from "./real-model";

export interface RealServer {
  readonly baseUrl: string;
  log(): string;
  stop(): Promise<void>;
}

const run = promisify(execFile);
const ROOT = process.env.YEANAY_SERVERS_DIR ?? join(homedir(), ".cache", "yeanay-ci");
const THREADS = process.env.YEANAY_TEST_THREADS ?? "2";
const START_LIMIT_MS = 180_000;

export function program(prefix: string, name: string): string {
  const path = join(ROOT, prefix, "bin", name);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run scripts/install-servers.sh.`);
  return path;
}

/** Resolves as soon as the port answers, which may be before a model is loaded. */
async function launch(
  command: string,
  args: string[],
  port: number,
  env = {},
  scratch?: string,
): Promise<RealServer> {
  const child = spawn(command, args, { env: { ...process.env, OMP_NUM_THREADS: THREADS, ...env } });
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      log += chunk;
    });
  }
  const baseUrl = `http://127.0.0.1:${port}`;
  const stop = async (): Promise<void> => {
    child.kill();
    const force = setTimeout(() => child.kill("SIGKILL"), 10_000);
    await exited;
    clearTimeout(force);
    if (scratch) await rm(scratch, { recursive: true, force: true });
  };
  const giveUpAt = Date.now() + START_LIMIT_MS;
  while (
    !(await fetch(`${baseUrl}/health`).then(
      (reply) => reply.text().then(() => true),
      () => false,
    ))
  ) {
    if (child.exitCode !== null || Date.now() > giveUpAt) {
      await stop();
      throw new Error(`${command} did not start:\n${log}`);
    }
    await sleep(50);
  }
  return { baseUrl, log: () => log, stop };
}

export async function startLlamaServer(...args: string[]): Promise<RealServer> {
  const port = await freePort();
  const common = [
    "--model",
    await chatModelPath(),
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "--threads",
    THREADS,
  ];
  return launch(program("llama", "llama-server"), [...common, ...args], port);
}

/** Serves the chat model under the name "small". */
export async function startOllama(context: number): Promise<RealServer> {
  const [port, home] = [await freePort(), await mkdtemp(join(tmpdir(), "yeanay-ollama-"))];
  const ollama = program("ollama", "ollama");
  const env = {
    HOME: home,
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_CONTEXT_LENGTH: `${context}`,
    OLLAMA_NO_CLOUD: "1",
  };
  const server = await launch(ollama, ["serve"], port, env, home);
  try {
    await writeFile(
      join(home, "Modelfile"),
      `FROM ${await chatModelPath()}\nPARAMETER num_thread ${THREADS}\n`,
    );
    await run(ollama, ["create", "small", "--file", join(home, "Modelfile")], {
      env: { ...process.env, ...env },
    });
    return server;
  } catch (error) {
    await server.stop();
    throw error;
  }
}

/** The real server and inference code, on a stand-in model with random weights. */
export async function startStrands(maxLength: number, ...args: string[]): Promise<RealServer> {
  const directory = await mkdtemp(join(tmpdir(), "yeanay-strands-"));
  const script = fileURLToPath(new URL("strands-stand-in.py", import.meta.url));
  await run(program("strands", "python"), [script, directory, `${maxLength}`]);
  const port = await freePort();
  const serve = ["serve", join(directory, "checkpoint"), "--port", `${port}`, "--device", "cpu", ...args];
  return launch(program("strands", "strands-decider"), serve, port, {}, directory);
}
