import { fork } from "node:child_process";
import { type WorkerName, workerPath } from "../package-files";
import type { OpenChannel } from "./caller";

/** An engine in a process of its own, since a fault in native code ends the whole process. */
export function childProcess(script: WorkerName): OpenChannel {
  return ({ onMessage, onEnd }) => {
    // The host's flags, such as --inspect or a loader, are not meant for the child.
    const child = fork(workerPath(script), { execArgv: [], stdio: ["ignore", "ignore", "ignore", "ipc"] });
    child.on("message", onMessage);
    child.on("exit", (code, signal) => onEnd(signal ?? `exit code ${code}`));
    child.on("error", (error) => onEnd(error.message));
    return {
      // A closed channel is reported by the exit that follows.
      send: (message) => child.send(message, () => {}),
      holdHost(holds) {
        child[holds ? "ref" : "unref"]();
        child.channel?.[holds ? "ref" : "unref"]();
      },
      kill: () => child.kill("SIGKILL"),
    };
  };
}
