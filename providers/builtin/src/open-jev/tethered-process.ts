import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";

const KILL_AFTER_MS = 5_000;
const LAST_OUTPUT_MS = 1_000;
const KEPT_ERROR_CHARACTERS = 2_000;

/** Reads a process group's id, and kills the group when its input closes, as it does however the host ends. */
const GUARD = 'read -r group && { read -r _; kill -s KILL -- "-$group"; }';

/** Nothing else of the host's environment, which holds its keys, reaches a child. */
const PASSED_ON = /^(?:PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|LD_LIBRARY_PATH)$/;

export interface Command {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: NodeJS.ProcessEnv;
}

export function hostVariables(names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));
}

/** A child that cannot outlive the host, nor can its own children. It never keeps the host alive. */
export class TetheredProcess {
  /** Resolves to how it ended, such as "exit code 1" or "SIGKILL". */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  #errorOutput = "";
  #alive = true;

  constructor({ file, args, cwd, env }: Command, onLine: (line: string) => void = () => {}) {
    // Each has a process group of its own, so that what kills the host's group spares the guard.
    const guard = spawn("/bin/sh", ["-c", GUARD], {
      detached: true,
      env: {},
      stdio: ["pipe", "ignore", "ignore"],
    });
    const child = spawn(file, args, {
      cwd,
      detached: true,
      env: { ...hostVariables(PASSED_ON), ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    guard.stdin.on("error", () => {});
    if (child.pid) guard.stdin.write(`${child.pid}\n`);
    for (const event of ["error", "exit"]) guard.on(event, () => this.#signal("SIGKILL"));
    createInterface({ input: child.stdout }).on("line", onLine);
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.#errorOutput = (this.#errorOutput + text).slice(-KEPT_ERROR_CHARACTERS);
    });
    for (const handle of [guard, child, ...([guard.stdin, child.stdout, child.stderr] as Socket[])])
      handle.unref();
    this.#child = child;
    this.ended = new Promise((resolve) => {
      const release = (): void => {
        this.#alive = false;
        guard.stdin.end();
      };
      child.on("exit", (code, signal) => {
        release();
        const end = (): void => resolve(signal ?? `exit code ${code}`);
        child.on("close", end);
        // A daemon that it started could hold its output open for ever.
        setTimeout(end, LAST_OUTPUT_MS).unref();
      });
      child.on("error", (error) => {
        release();
        resolve(error.message);
      });
    });
  }

  get alive(): boolean {
    return this.#alive;
  }

  /** The last lines of its error output, as one. */
  lastWords(lines: number): string {
    return this.#errorOutput
      .trim()
      .split(/\s*[\r\n]\s*/)
      .slice(-lines)
      .join(" ");
  }

  async stop(): Promise<void> {
    this.#signal("SIGTERM");
    const timer = setTimeout(() => this.#signal("SIGKILL"), KILL_AFTER_MS);
    await holdingHost(this.ended);
    clearTimeout(timer);
  }

  #signal(signal: NodeJS.Signals): void {
    if (this.#alive) this.#child.kill(signal);
  }
}

/** Keeps the host's process alive while someone waits for `work`. */
export async function holdingHost<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  const timer = setInterval(() => {}, 2 ** 30);
  const letGo = (): void => clearInterval(timer);
  if (signal?.aborted) letGo();
  signal?.addEventListener("abort", letGo);
  try {
    return await work;
  } finally {
    letGo();
    signal?.removeEventListener("abort", letGo);
  }
}
