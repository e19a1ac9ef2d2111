import { fork } from "node:child_process";
import { type WorkerName, workerPath } from "../package-files";
import type { OpenChannel } from "./caller";

/** An engine's garbage is a few large arrays, which a small young generation frees sooner. */
const SMALL_NURSERY = "--max-semi-space-size=1";
/** glibc would otherwise keep the blocks in which the weights were loaded before they were repacked. */
const RETURN_FREED_MEMORY = { MALLOC_MMAP_THRESHOLD_: "500000" };

/** An engine in a process of its own, since a fault in native code ends the whole process. */
export function childProcess(script: WorkerName): OpenChannel {
  return ({ onMessage, onEnd }) => {
    // The host's flags, such as --inspect or a loader, are not meant for the child.
    const child = fork(workerPath(script), {
      execArgv: [SMALL_NURSERY],
      env: { ...RETURN_FREED_MEMORY, ...process.env },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    child.on("message", onMessage);
    child.on("exit", (code, signal) => onEnd(signal ?? `exit code ${code}`));
    child.on("error", (error) => onEnd(error.message));
    return {
      // A closed channel is reported by the exit that follows.
      send: (message) => child.send(message, () => {}),
      holdHost(holds) {
        child[holds ? "ref" : "unref"]();
        // Bun's channel has neither method.
        child.channel?.[holds ? "ref" : "unref"]?.();
      },
      kill: () => child.kill("SIGKILL"),
    };
  };
}
