import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installModel, listModels, planInstall, removeModel } from "@yeanay/builtin";
import { describe, expect, it, vi } from "vitest";
import {
  CONVERTED_MODELS,
  type ConvertedModel,
} from "../../../providers/builtin/src/catalogue/converted-models";
import { installedPath, stagingPath } from "../../../providers/builtin/src/install/install-converted";
import { JEV_2B, ON_LINUX_X64, World } from "./world";

describe("the catalogue's options", () => {
  it.each([
    ["cacheDir", () => listModels({ cacheDir: "" })],
    ["gpu", () => listModels({ gpu: 1 } as never)],
    ["name", () => planInstall(undefined as never)],
    ["signal", () => removeModel("open-jev-2b", { signal: {} as never })],
    ["plan.ok", () => installModel({ ok: false } as never)],
    ["plan", () => installModel("open-jev-2b" as never)],
  ])("throws at once for a wrong %s", (option, call) => {
    expect(call).toThrow(`"${option}"`);
  });
});

describe.runIf(ON_LINUX_X64)("the catalogue", () => {
  it("holds both kinds of model, and fetches nothing", async () => {
    const world = await World.create();
    const models = await listModels();
    expect(models.map(({ name, kind, threshold, installed }) => [name, kind, threshold, installed])).toEqual([
      ...CONVERTED_MODELS.map(({ name, kind }) => [name, kind, 0.5, false]),
      ["open-jev-2b", "managed", 0.1, false],
      ["open-jev-9b", "managed", 0.1, false],
    ]);
    expect(models.at(-1)).toMatchObject({
      downloadBytes: 19.35e9,
      gpuBytes: 23.58e9,
      licence: expect.stringMatching(/Apache-2.0.*MIT/),
    });
    expect([world.hub.requests, world.files()]).toEqual([[], []]);
  });

  it("finds and removes a GGUF, and nothing beside it", async () => {
    const world = await World.create();
    const model = CONVERTED_MODELS[0] as ConvertedModel;
    expect(await removeModel(model.name)).toEqual({ ok: true, removed: false });
    mkdirSync(stagingPath(model, world.cacheDir), { recursive: true });
    for (const path of [installedPath(model, world.cacheDir), join(world.cacheDir, "models/mine.gguf")])
      writeFileSync(path, "GGUF");
    expect(await world.plan(model.name)).toMatchObject({ installed: true, verdict: { canRun: true } });
    expect(await world.install(model.name)).toEqual({ ok: true });
    expect(await removeModel(model.name)).toEqual({ ok: true, removed: true });
    expect(world.files()).toEqual(["models", "models/mine.gguf"]);
  });

  it.each(["", "open-jev", "../models", "a/b/c"])("knows no model named %j", async (name) => {
    const world = await World.create();
    const refusal = { ok: false, reason: "unknown_model", message: expect.stringContaining("open-jev-2b") };
    expect([await planInstall(name), await removeModel(name)]).toEqual([refusal, refusal]);
    expect(world.hub.requests).toEqual([]);
  });

  it("says before any download that uv is missing, and finds it where its installer puts it", async () => {
    const world = await World.create();
    renameSync(join(world.bin, "uv"), join(world.home, "uv"));
    expect(await world.plan()).toMatchObject({
      blocker: expect.stringContaining("Install uv"),
      verdict: { canRun: true },
    });
    expect(await world.install()).toMatchObject({
      ok: false,
      message: expect.stringContaining("Install uv"),
    });
    expect(world.hub.requests).toEqual([]);
    mkdirSync(join(world.home, ".local/bin"), { recursive: true });
    renameSync(join(world.home, "uv"), join(world.home, ".local/bin/uv"));
    expect(await world.install()).toEqual({ ok: true });
    rmSync(join(world.home, ".local"), { recursive: true });
    expect(await world.listed()).not.toHaveProperty("blocker");
  });

  it("refuses a model that the disk cannot hold", async () => {
    const world = await World.create();
    Object.assign(JEV_2B, { diskBytes: 1e18 });
    expect(await world.plan()).toMatchObject({ verdict: { status: "not_enough_disk" } });
    expect(await world.install()).toMatchObject({
      ok: false,
      message: expect.stringContaining("disk space"),
    });
    expect(world.hub.requests).toEqual([]);
  });

  it.each(["/source.tar.gz", "/model.json", "/model.safetensors"])(
    "refuses a %s that is not the one listed",
    async (end) => {
      const world = await World.create();
      for (const [path, content] of world.hub.files)
        if (path.endsWith(end)) world.hub.files.set(path, Buffer.from(content).reverse());
      expect(await world.install()).toMatchObject({
        ok: false,
        message: expect.stringContaining("checksum"),
      });
      expect(await world.listed()).toMatchObject({ installed: false });
    },
  );

  it("goes on when onProgress throws, and downloads through the host's fetch", async () => {
    const world = await World.create();
    const hostsFetch = vi.fn(fetch);
    const onProgress = () => {
      throw new Error("The dialog was closed.");
    };
    expect(await world.install("open-jev-2b", { onProgress, fetch: hostsFetch })).toEqual({ ok: true });
    expect(hostsFetch).toHaveBeenCalledTimes(
      world.hub.requests.length - world.hub.fetched("/wheels/").length,
    );
  });

  it("says so when the cache folder cannot be made", async () => {
    const world = await World.create();
    writeFileSync(world.cacheDir, "a file");
    expect(await world.install()).toMatchObject({ ok: false, message: expect.stringContaining("cacheDir") });
  });
});
