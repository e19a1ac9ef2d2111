import { rmSync } from "node:fs";
import { join } from "node:path";
import { listModels } from "@yeanay/builtin";
import { describe, expect, it, vi } from "vitest";
import { judge } from "../../../providers/builtin/src/open-jev/verdict";
import { ON_LINUX_X64, TWO_CARDS, World } from "./world";

const card = (driver: string, capability: string, total: string, used: string) =>
  `0, GPU-aaaa, ${driver}, ${capability}, ${total}, ${used}, NVIDIA Sample\n`;

describe.runIf(ON_LINUX_X64)("the verdict, from nvidia-smi", () => {
  it.each([
    ["open-jev-2b", card("580.65.06", "7.5", "8192", "300"), "recommended", true, "4.80 GB"],
    ["open-jev-2b", card("1000.1", "12.0", "8192", "300"), "recommended", true, "8.28 GB free"],
    ["open-jev-2b", card("575.64", "8.9", "24564", "0"), "unsupported", false, "575.64"],
    ["open-jev-2b", card("580.65.06", "6.1", "11264", "0"), "unsupported", false, "6.1"],
    ["open-jev-2b", card("580.65.06", "[N/A]", "11264", "0"), "unsupported", false, "compute capability"],
    ["open-jev-2b", card("580.65.06", "7.5", "4096", "0"), "wont_fit", false, "remote provider"],
    ["open-jev-2b", card("580.65.06", "8.6", "12288", "9000"), "wont_fit_beside", true, "Close"],
    ["open-jev-2b", card("580.65.06", "8.6", "6144", "400"), "tight", true, "little to spare"],
    ["open-jev-2b", card("580.65.06", "9.0", "[N/A]", "[N/A]"), "tight", true, "does not say"],
    ["open-jev-9b", card("580.65.06", "8.9", "24564", "900"), "tight", true, "23.58 GB"],
    ["open-jev-9b", card("580.65.06", "8.9", "16376", "0"), "wont_fit", false, "17.17 GB"],
    [
      "open-jev-9b",
      `WARNING: infoROM is corrupted at gpu 0000:01:00.0\n${TWO_CARDS}`,
      "recommended",
      true,
      "5090",
    ],
    ["open-jev-2b", "", "unsupported", false, "none was found"],
  ])("%s on %j is %s", async (name, cards, status, canRun, words) => {
    const world = await World.create();
    world.setCards(cards);
    const model = await world.listed(name);
    expect(model?.verdict).toMatchObject({ status, canRun, message: expect.stringContaining(words) });
    expect(model?.blocker === undefined).toBe(canRun);
  });

  it.each([
    ["No devices were found\n", "No devices"],
    [
      "Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 580.95\n",
      "mismatch",
    ],
    ['Field "compute_cap" is not a valid field to query.\n', "driver 580"],
  ])("explains a failure: %j", async (output, words) => {
    const world = await World.create();
    world.setCards(output, { status: 6 });
    expect((await world.listed())?.verdict).toMatchObject({
      status: "unsupported",
      message: expect.stringContaining(words),
    });
  });

  it("lists a model that cannot run, and neither fetches nor writes anything for it", async () => {
    const world = await World.create();
    rmSync(join(world.bin, "nvidia-smi"));
    const message = expect.stringMatching(/NVIDIA GPU.*remote provider/);
    expect(await world.listed()).toMatchObject({
      blocker: message,
      verdict: { status: "unsupported" },
      gpus: [],
    });
    expect(await world.install()).toMatchObject({ ok: false, message });
    const client = world.client({ download: true });
    expect(await client.ask("It rains.", { state: "Rain." })).toMatchObject({
      reason: "not_installed",
      message,
    });
    expect(await client.ready()).toMatchObject({ available: false, message });
    expect([world.hub.requests, world.files()]).toEqual([[], []]);
  });

  it.each([
    ["platform", "darwin"],
    ["arch", "arm64"],
  ] as const)("needs Linux on x86-64: %s %s", async (key, value) => {
    const world = await World.create();
    vi.spyOn(process, key, "get").mockReturnValue(value);
    expect((await world.listed())?.verdict).toMatchObject({
      status: "unsupported",
      message: expect.stringContaining(value),
    });
  });

  it("picks a card that works over a larger one that is too old, unless told which", async () => {
    const world = await World.create();
    world.setCards(`0, GPU-a, 580.1, 6.1, 24576, 0, Tesla P40\n1, GPU-b, 580.1, 8.6, 12288, 0, RTX 3060\n`);
    const on = async (gpuIndex?: number) =>
      (await listModels({ gpuIndex })).find(({ kind }) => kind === "managed");
    expect(await on()).toMatchObject({
      verdict: { gpu: { index: 1 } },
      gpus: [{ name: "Tesla P40" }, { name: "RTX 3060" }],
    });
    expect((await on(0))?.verdict.status).toBe("unsupported");
    expect((await on(2))?.verdict.message).toContain("0 (Tesla P40), 1 (RTX 3060)");
  });

  it("does not count our own server among the other programs", async () => {
    const world = await World.create();
    const python = join(world.cacheDir, "managed/runtime/venv/bin/python");
    world.setCards(card("580.1", "8.6", "8192", "5000"), {
      programs: `GPU-aaaa, 4600, ${python}\nGPU-aaaa, 400, python\n`,
    });
    expect((await world.listed())?.verdict).toMatchObject({
      status: "recommended",
      gpu: { freeBytes: 7792 * 2 ** 20 },
    });
  });
});

describe("the order of verdicts", () => {
  const gpu = {
    index: 0,
    name: "Card",
    driver: "580",
    computeCapability: 7.5,
    totalBytes: 8e9,
    freeBytes: 6e9,
  };
  const disk = (freeBytes: number) => ({ folder: "/models", neededBytes: 10e9, freeBytes });

  it("puts the disk after support and before memory", () => {
    expect(judge(9e9, { gpus: [{ ...gpu, driver: "579.99" }] }, disk(1)).status).toBe("unsupported");
    expect(judge(9e9, { gpus: [gpu] }, disk(1))).toMatchObject({ status: "not_enough_disk", canRun: false });
  });

  it.each([
    [8e9 + 1, "wont_fit"],
    [8e9, "wont_fit_beside"],
    [6e9, "tight"],
    [4.5e9 + 1, "tight"],
    [4.5e9, "recommended"],
  ])("calls %d bytes %s", (bytes, status) => {
    expect(judge(bytes, { gpus: [gpu] }, disk(10e9)).status).toBe(status);
  });
});
