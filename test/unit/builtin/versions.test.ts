import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtin, listModels, removeModel } from "@yeanay/builtin";
import { describe, expect, test } from "vitest";
import {
  type ConvertedModel,
  installedName,
  MULTI_MODELS,
  YEANAY_360M,
} from "../../../providers/builtin/src/catalogue/converted-models";
import { modelOfAdapter } from "../../../providers/builtin/src/catalogue/own-adapter";
import { sha256Of } from "../../../providers/builtin/src/install/download";
import {
  adapterPathOf,
  installedPath,
  stagingPath,
} from "../../../providers/builtin/src/install/install-converted";
import { builtinClient } from "../../support/builtin-client";
import { ADAPTER_HEADER, safetensors } from "../../support/safetensors";
import { scratchFolder, writeKnownModel } from "../../support/tiny-model";

const folder = scratchFolder();
const newest = MULTI_MODELS[0] as ConvertedModel;
const SURE = { messages: [{ role: "user", content: "^" }] };

/** A cache folder with a stand-in for each model, which gives 0.9 before calibration. */
function cacheWith(...models: ConvertedModel[]): string {
  const cacheDir = folder();
  for (const model of models)
    cpSync(writeKnownModel(folder(), { prompt: "claim-2" }), installedPath(model, cacheDir));
  return cacheDir;
}

describe("the models that we ship", () => {
  test.each([...MULTI_MODELS, YEANAY_360M])(
    "$pinnedName has the checksum that the catalogue names",
    async ({ adapter }) => {
      expect(adapter && (await sha256Of(adapterPathOf(adapter)))).toBe(adapter?.sha256 ?? "an adapter");
    },
  );

  test("the browser's entry names the newest adapter", () => {
    const { asset } = newest.adapter as { asset: string };
    expect(readFileSync("providers/builtin/src/web.ts", "utf8")).toContain(`"../assets/${asset}"`);
  });

  test("yeanay-360m@2 keeps its file name and its profile", async () => {
    expect(installedName(YEANAY_360M)).toBe("yeanay-360m.e6bffe7435d7.d4d331cf0105.v1.gguf");
    const client = builtinClient({ model: "yeanay-360m@2", cacheDir: cacheWith(YEANAY_360M, newest) });
    expect(await client.ask("It is so.", SURE)).toMatchObject({
      provider: "builtin:yeanay-360m@2",
      probability: expect.closeTo(0.88, 2),
    });
  });

  test.each([newest.name, newest.pinnedName])(
    "%s is never replaced by another model that is installed",
    async (model) => {
      const client = builtinClient({ model, cacheDir: cacheWith(YEANAY_360M) });
      expect(await client.ask("It is so.", SURE)).toMatchObject({ reason: "not_installed" });
    },
  );

  test("unnamed, it is yeanay-360m, whatever is installed", () => {
    expect(builtin({ cacheDir: cacheWith(newest) })).toMatchObject({ id: "builtin", model: "yeanay-360m" });
  });

  test("they are listed and removed one by one", async () => {
    const cacheDir = cacheWith(YEANAY_360M, newest);
    await removeModel("yeanay-360m@2", { cacheDir });
    const listed = (await listModels({ cacheDir })).filter(({ pinnedName }) => pinnedName);
    expect([listed[0], listed.at(-1)]).toMatchObject([
      {
        name: "yeanay-multi",
        kind: "encoder",
        pinnedName: `yeanay-multi@${listed.length - 1}`,
        installed: true,
      },
      { name: "yeanay-360m", kind: "gguf", installed: false },
    ]);
  });

  test.each(["yeanay-360m@1", "yeanay-multi@99"])("%s is answered with those that exist", async (model) => {
    expect(await builtinClient({ model }).ask("It is so.", SURE)).toMatchObject({
      reason: "not_installed",
      message: expect.stringMatching(/yeanay-multi@1.*yeanay-360m@2/),
    });
  });

  test.each(["claim", "claim-99"])(
    "a GGUF with the prompt %s is refused, and not read as a chat model",
    async (prompt) => {
      const client = builtinClient({ model: writeKnownModel(folder(), { prompt }) });
      expect((await client.ask("It is so.", SURE)).message).toMatch(/later @yeanay\/builtin/);
    },
  );

  test("a damaged encoder is found at load, and then without loading", async () => {
    const cacheDir = cacheWith(newest);
    const client = builtinClient({ model: newest.name, cacheDir });
    const damaged = {
      reason: "not_installed",
      message: expect.stringContaining(`damaged. Delete ${installedPath(newest, cacheDir)}`),
    };
    expect(await client.ask("It is so.", SURE)).toMatchObject(damaged);
    expect(await client.providers()).toMatchObject([damaged]);
  });

  test("a damaged encoder is deleted where it may be downloaded again", async () => {
    const cacheDir = cacheWith(newest);
    const client = builtinClient({
      model: newest.name,
      cacheDir,
      download: true,
      fetch: async () => new Response("", { status: 404 }),
    });
    expect((await client.ready()).message).toMatch(/answered HTTP 404/);
    expect(existsSync(installedPath(newest, cacheDir))).toBe(false);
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
    expect(existsSync(installedPath(model, cacheDir))).toBe(false);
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
