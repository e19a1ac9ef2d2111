import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtin, listModels, removeModel } from "@yeanay/builtin";
import { describe, expect, test } from "vitest";
import {
  DEFAULT_MODELS,
  findGgufModel,
  type GgufModel,
  ggufFileName,
} from "../../../providers/builtin/src/gguf-catalogue";
import { sha256Of } from "../../../providers/builtin/src/install/download";
import { adapterPathOf, ggufPath, stagingPath } from "../../../providers/builtin/src/install/install-gguf";
import { modelOfAdapter } from "../../../providers/builtin/src/own-adapter";
import { builtinClient } from "../../support/builtin-client";
import { ADAPTER_HEADER, safetensors } from "../../support/safetensors";
import { scratchFolder, writeKnownModel } from "../../support/tiny-model";

const folder = scratchFolder();
const version = (number: number) => findGgufModel(`yeanay-360m@${number}`) as GgufModel;
const newest = DEFAULT_MODELS[0] as GgufModel;
const SURE = { messages: [{ role: "user", content: "^" }] };

/** A cache folder with a stand-in for each model, which gives 0.9 before calibration. */
function cacheWith(...models: GgufModel[]): string {
  const cacheDir = folder();
  for (const model of models)
    cpSync(writeKnownModel(folder(), { prompt: "claim" }), ggufPath(model, cacheDir));
  return cacheDir;
}

describe("versions of the default model", () => {
  test.each(DEFAULT_MODELS)("$pinnedName has the checksum that the catalogue names", async ({ adapter }) => {
    expect(adapter && (await sha256Of(adapterPathOf(adapter)))).toBe(adapter?.sha256 ?? "an adapter");
  });

  test("each keeps its file name and its profile", () => {
    expect([1, 2].map((number) => [ggufFileName(version(number)), version(number).profile?.yesNo])).toEqual([
      ["yeanay-360m.e6bffe7435d7.4ee1e3c1a75f.v1.gguf", { scale: 0.565, bias: 0.063 }],
      ["yeanay-360m.e6bffe7435d7.d4d331cf0105.v1.gguf", { scale: 0.843, bias: 0.137 }],
    ]);
  });

  test("a pinned one answers with its own profile, though a newer one is installed", async () => {
    const client = builtinClient({ model: "yeanay-360m@1", cacheDir: cacheWith(version(1), newest) });
    expect(await client.ask("It is so.", SURE)).toMatchObject({
      provider: "builtin:yeanay-360m@1",
      probability: expect.closeTo(0.787, 2),
    });
  });

  test("a pinned one is never replaced by another that is installed", async () => {
    const client = builtinClient({ model: newest.pinnedName, cacheDir: cacheWith(version(1)) });
    expect(await client.ask("It is so.", SURE)).toMatchObject({ reason: "not_installed" });
  });

  test("unpinned, it is the newest that is installed, or that may be downloaded", () => {
    const onlyOld = cacheWith(version(1));
    expect(builtin({ cacheDir: onlyOld })).toMatchObject({ id: "builtin", model: "yeanay-360m@1" });
    expect(builtin({ cacheDir: onlyOld, download: true })).toMatchObject({
      id: "builtin",
      model: "yeanay-360m",
    });
    expect(builtin({ cacheDir: cacheWith(version(1), newest) }).model).toBe("yeanay-360m");
  });

  test("they are listed and removed one by one", async () => {
    const cacheDir = cacheWith(version(1), newest);
    await removeModel("yeanay-360m@1", { cacheDir });
    const listed = (await listModels({ cacheDir })).filter(({ pinnedName }) => pinnedName);
    expect([listed[0], listed.at(-1)]).toMatchObject([
      { name: "yeanay-360m", pinnedName: `yeanay-360m@${listed.length}`, installed: true },
      { name: "yeanay-360m@1", installed: false },
    ]);
  });

  test("one that does not exist is answered with those that do", async () => {
    const answer = await builtinClient({ model: "yeanay-360m@99" }).ask("It is so.", SURE);
    expect(answer).toMatchObject({
      reason: "not_installed",
      message: expect.stringContaining("yeanay-360m@1"),
    });
  });

  test("a GGUF with a later prompt is refused, and not read as a chat model", async () => {
    const client = builtinClient({ model: writeKnownModel(folder(), { prompt: "claim-99" }) });
    expect((await client.ask("It is so.", SURE)).message).toMatch(/later @yeanay\/builtin/);
  });
});

describe("an adapter of the user's", () => {
  const adapterBytes = (header?: object, value = 1) => safetensors({ a: [[2, 2], () => value] }, header);
  function saved(bytes: Buffer | string): string {
    const path = join(folder(), "my cases.safetensors");
    writeFileSync(path, bytes);
    return path;
  }

  test("brings its own profile", async () => {
    const adapter = saved(
      adapterBytes({ ...ADAPTER_HEADER, profile: { version: 1, yesNo: { scale: 0.5, bias: 0 } } }),
    );
    const client = builtinClient({ adapter, cacheDir: cacheWith(modelOfAdapter(adapter)) });
    expect(await client.ask("It is so.", SURE)).toMatchObject({
      provider: "builtin:my_cases",
      probability: expect.closeTo(0.75, 2),
    });
  });

  test("is another model once it is trained again under the same name", async () => {
    const cacheDir = cacheWith(modelOfAdapter(saved(adapterBytes(ADAPTER_HEADER))));
    const client = builtinClient({ adapter: saved(adapterBytes(ADAPTER_HEADER, 2)), cacheDir });
    expect((await client.ask("It is so.", SURE)).message).toMatch(/not installed.*download: true/);
  });

  test("is not installed under the checksum of what its file held before", async () => {
    const [adapter, cacheDir] = [saved(adapterBytes(ADAPTER_HEADER)), folder()];
    const model = modelOfAdapter(adapter);
    mkdirSync(stagingPath(model, cacheDir), { recursive: true });
    for (const { name } of [model.base.weights, ...model.base.support])
      writeFileSync(join(stagingPath(model, cacheDir), name), "");
    const client = builtinClient({ adapter, cacheDir, download: true, fetch: () => Promise.reject() });
    writeFileSync(adapter, adapterBytes(ADAPTER_HEADER, 2));
    expect(await client.ready()).toMatchObject({
      available: false,
      message: expect.stringMatching(/has changed/),
    });
    expect(existsSync(ggufPath(model, cacheDir))).toBe(false);
  });

  test.each([
    ["no such file", () => join(folder(), "missing.safetensors")],
    ["no such file", folder],
    ["truncated", () => saved("")],
    ["truncated", () => saved(adapterBytes(ADAPTER_HEADER).subarray(0, -1))],
    ["not a safetensors file", () => saved("version https://git-lfs.github.com/spec/v1")],
    ["not made by yeanay's trainer", () => saved(adapterBytes())],
    ["another base model", () => saved(adapterBytes({ ...ADAPTER_HEADER, base: "0" }))],
    ["later format", () => saved(adapterBytes({ ...ADAPTER_HEADER, version: 2 }))],
    ["later format", () => saved(adapterBytes({ ...ADAPTER_HEADER, profile: { version: 2 } }))],
  ])("that cannot be used leaves the chat running, and says why: %s", async (cause, path) => {
    const client = builtinClient({
      adapter: path(),
      cacheDir: folder(),
      download: true,
      fetch: () => Promise.reject(),
    });
    expect(await client.ask("It is so.", SURE)).toMatchObject({
      reason: "not_installed",
      message: expect.stringContaining(cause),
    });
  });

  test.each(["smollm2-1.7b", "open-jev-2b"])("cannot go with the model %s", (model) => {
    expect(() => builtin({ model, adapter: "mine.safetensors" })).toThrow('"adapter"');
  });
});
