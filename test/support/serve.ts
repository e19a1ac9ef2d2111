import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

export interface Serving {
  readonly url: string;
  readonly process: ChildProcess;
  /** The exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Runs `yeanay serve` on a free port, with the key "key". */
export async function startServe(...args: string[]): Promise<Serving> {
  const child = spawn(
    process.execPath,
    ["--import", "tsx", "src/cli/main.ts", "serve", "--json", "--port", "0", ...args],
    {
      env: { ...process.env, YEANAY_API_KEY: "key" },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const exited = once(child, "exit");
  const [output] = await Promise.race([once(child.stdout, "data"), exited]);
  const { url } = JSON.parse(`${output}`);
  if (!url) throw new Error(`yeanay serve did not start: ${output}`);
  return {
    url,
    process: child,
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
