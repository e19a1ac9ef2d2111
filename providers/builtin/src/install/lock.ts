import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 200;
/** A lock that its holder has not touched for this long was left by a process that died. */
const STALE_MS = 10_000;

/**
 * Runs `work` while no other process works on `path`, waiting for as long as one does. The signal given to
 * `work` also aborts if the lock is lost, as after a long sleep of the computer.
 */
export async function withLock<T>(
  path: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // Loaded late, because it hooks the process's signals.
  const { default: lockfile } = await import("proper-lockfile");
  await mkdir(dirname(path), { recursive: true });
  const lost = new AbortController();
  const acquire = (): Promise<(() => Promise<void>) | undefined> =>
    lockfile
      .lock(path, { realpath: false, stale: STALE_MS, onCompromised: (error) => lost.abort(error) })
      .catch((error) => {
        if (error.code !== "ELOCKED") throw error;
        return undefined;
      });
  let release = await acquire();
  while (!release) release = await sleep(POLL_MS, undefined, { signal }).then(acquire);
  try {
    return await work(AbortSignal.any([signal, lost.signal]));
  } finally {
    if (!lost.signal.aborted) await release();
  }
}
