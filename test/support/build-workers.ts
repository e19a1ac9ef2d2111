import { build } from "tsup";
import workers from "../../providers/builtin/tsup.workers";

/** Node 20 cannot run TypeScript, so the scripts that run in a child are built before the tests. */
export async function setup(): Promise<void> {
  await build({ ...workers, config: false, silent: true });
}
