import { installModel, planInstall, removeModel } from "@yeanay/builtin";
import { describe, expect, it } from "vitest";
import { ask } from "./life-cycle";
import { STAND_IN_RUNTIME_BYTES } from "./pins";
import { checkpointFiles, JEV_2B, ON_LINUX_X64, WEIGHTS, World } from "./world";

const NAME = "Someone/Tuned-2B";
const FIRST = { repository: NAME, revision: "a".repeat(40) };
const SECOND = { repository: NAME, revision: "b".repeat(40) };
const FILES = checkpointFiles(JEV_2B.base);

async function publishing(files: Record<string, string> = FILES) {
  const world = await World.create();
  world.hub.publish(FIRST, files, "cc-by-nc-4.0");
  return world;
}

describe.runIf(ON_LINUX_X64)("a model from a repository", () => {
  it("is planned from its manifest, without weights", async () => {
    const world = await publishing();
    const baseBytes = WEIGHTS.length + "{}".length;
    const downloadBytes =
      baseBytes +
      Object.entries(FILES)
        .filter(([path]) => path.startsWith("package/"))
        .map(([, text]) => text)
        .join("").length;
    expect(await world.plan(NAME)).toMatchObject({
      revision: FIRST.revision,
      repositories: [NAME, "Qwen/Qwen3.5-2B"],
      licence: expect.stringContaining("cc-by-nc-4.0 (checkpoint), apache-2.0 (base)"),
      downloadBytes,
      diskBytes: downloadBytes + STAND_IN_RUNTIME_BYTES,
      gpuBytes: Math.round(baseBytes * 1.05),
    });
    expect(world.hub.fetched("/resolve/").map(({ path }) => path)).toEqual([
      `/${NAME}/resolve/${FIRST.revision}/release-manifest.json`,
    ]);
    expect(world.files()).toEqual([]);
  });

  it.each([
    ` ${NAME}/\n`,
    NAME.toLowerCase(),
    `https://huggingface.co/${NAME}`,
    `hf.co/${NAME}/tree/main?x=1`,
  ])("may be given as %j", async (text) => {
    expect(await (await publishing()).plan(text)).toMatchObject({ name: NAME });
  });

  it("may have a manifest with a byte order mark and CRLF, and licences of several names", async () => {
    const manifest = `\uFEFF${FILES["release-manifest.json"].replaceAll(",", ",\r\n")}`;
    const world = await publishing({
      ...FILES,
      "release-manifest.json": manifest,
      "LICENSE-APACHE-2.0": "",
      NOTICE: "",
    });
    expect(await world.plan(NAME)).toMatchObject({ ok: true });
  });

  it("is installed at the planned commit, listed, run, and replaced by a later one", async () => {
    const world = await publishing({
      ...FILES,
      "package/my notes #1?.md": "",
      "package/$(touch x).txt": "x",
    });
    const plan = JSON.parse(JSON.stringify(await world.plan(NAME)));
    world.hub.publish(SECOND, FILES);
    expect(await installModel(plan)).toEqual({ ok: true });
    expect(await world.listed(NAME)).toMatchObject({ installed: true, kind: "managed", threshold: 0.1 });
    const client = world.client({ model: NAME.toLowerCase() });
    expect(await ask(client)).toMatchObject({ yes: true });
    expect(await client.providers()).toMatchObject([{ timeLimitMs: 4_000 }]);

    expect(await world.plan(NAME)).toMatchObject({ installed: false, revision: SECOND.revision });
    expect(await world.install(NAME)).toEqual({ ok: true });
    expect(await ask(client)).toMatchObject({ yes: true });
    expect(world.events("start").map(({ args }) => /snapshots\/(\w+)/.exec(args[1])?.[1])).toEqual([
      FIRST.revision,
      SECOND.revision,
    ]);
    expect(world.files().filter((path) => path.includes(FIRST.revision))).toEqual([]);
  });

  it("shares a base with another model, which outlasts it", async () => {
    const world = await publishing();
    await world.install(NAME);
    await world.install("open-jev-2b");
    expect(world.hub.fetched("/model.safetensors")).toHaveLength(1);
    expect(await removeModel(NAME)).toEqual({ ok: true, removed: true });
    expect([await world.listed(NAME), (await world.listed())?.installed]).toEqual([undefined, true]);
  });

  it("is never downloaded without a plan", async () => {
    const world = await publishing();
    expect(await world.client({ model: NAME, download: true }).ready()).toMatchObject({
      reason: "not_installed",
      message: expect.stringContaining("planInstall"),
    });
    expect(world.hub.requests).toEqual([]);
  });

  const withManifest = (changes: object) => checkpointFiles(JEV_2B.base, changes);
  const { "release-manifest.json": manifest, ...withoutManifest } = FILES;
  it.each<[string, Record<string, string>]>([
    ["artifact_type", withManifest({ artifact_type: "gguf" })],
    ["artifact_type in its release-manifest.json is missing", withManifest({ artifact_type: undefined })],
    ...["../outside", "a/b/c", "a/b; c", "a--b/c", "/etc", "a/b\n"].map(
      (base_model): [string, Record<string, string>] => ["base_model", withManifest({ base_model })],
    ),
    ["base_revision", withManifest({ base_revision: "main" })],
    ["base_weights_included", withManifest({ base_weights_included: true })],
    ["no release-manifest.json", withoutManifest],
    ["not the JSON", { ...FILES, "release-manifest.json": "<html>" }],
    ["not the JSON", { ...FILES, "release-manifest.json": "[]" }],
    ["over 1 MB", { ...FILES, "release-manifest.json": manifest + " ".repeat(1e6) }],
    ["no package/checkpoint", { "release-manifest.json": manifest }],
    ...[
      "setup.py",
      "LICENSE.py",
      "package/head.pt",
      "package/adapter.bin",
      "package/../../x.json",
      "/x.json",
      "a\\b.json",
    ].map((path): [string, Record<string, string>] => [path, { ...FILES, [path]: "x" }]),
    ["nobody/here cannot be installed", withManifest({ base_model: "nobody/here" })],
  ])("is refused, naming %s (%#)", async (words, files) => {
    const world = await publishing(files);
    const refusal = { ok: false, reason: "unknown_model", message: expect.stringContaining(words) };
    expect(await planInstall(NAME)).toEqual(refusal);
    expect(world.files()).toEqual([]);
  });

  it("is checked again when a plan was altered", async () => {
    const world = await publishing({ ...FILES, "setup.py": "" });
    const plan = { ...(await world.plan()), name: NAME, revision: FIRST.revision };
    expect(await installModel(plan)).toMatchObject({
      ok: false,
      message: expect.stringContaining("setup.py"),
    });
    expect(world.files()).toEqual([]);
  });

  it("tells a hub that is down from a repository that is not there", async () => {
    const world = await publishing();
    world.hub.refuse = ["/api/", 503];
    expect(await planInstall(NAME)).toMatchObject({ reason: "unreachable" });
    world.hub.refuse = ["/api/", 401];
    expect(await planInstall(NAME)).toMatchObject({
      reason: "unknown_model",
      message: expect.stringContaining("private"),
    });
  });
});
