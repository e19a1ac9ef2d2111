import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { builtin, installModel, planInstall } from "@yeanay/builtin";
import { expect, it, vi } from "vitest";
import { DecisionClient } from "yeanay";

const hasGpu = spawnSync("nvidia-smi").status === 0;

it.skipIf(hasGpu).each(["open-jev-2b", "open-jev-9b"])(
  "without a GPU, downloads nothing for %s",
  async (model) => {
    const cacheDir = join(tmpdir(), `yeanay-unused-${process.pid}`);
    const fetch = vi.fn();
    const message = expect.stringContaining("remote provider");
    const plan = await planInstall(model, { cacheDir, fetch });
    expect(plan).toMatchObject({
      installed: false,
      verdict: { status: "unsupported", canRun: false, message },
    });
    expect(plan.ok && (await installModel(plan, { fetch }))).toMatchObject({ ok: false, message });

    const client = new DecisionClient({ provider: builtin({ model, download: true, cacheDir, fetch }) });
    expect(await client.ready()).toMatchObject({ available: false, reason: "not_installed", message });
    await client.dispose();
    expect([fetch.mock.calls, existsSync(cacheDir)]).toEqual([[], false]);
  },
);
