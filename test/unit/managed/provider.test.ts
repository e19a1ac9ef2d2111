import { builtin, removeModel } from "@yeanay/builtin";
import { describe, expect, it, vi } from "vitest";
import { yesNo } from "yeanay";
import { SAMPLE } from "yeanay/internal";
import type { ProviderRequest } from "yeanay/provider";
import { ask } from "./life-cycle";
import { eventually, ON_LINUX_X64, World } from "./world";

async function installed() {
  const world = await World.create();
  await world.install();
  return world;
}

describe("builtin(), given a managed model", () => {
  it.each([
    ["open-jev-2b", 350],
    [" Open-Jev-9B ", 800],
    ["someone/tuned", 4_000],
  ])("declares the settings of %j", (model, timeLimitMs) => {
    expect(builtin({ model }).settings()).toMatchObject({
      threshold: 0.1,
      timeLimitMs,
      tokenBudget: 3_584,
      local: true,
      billed: false,
    });
  });

  it.each(["models/mine.gguf", "src/index.ts", "./a/b"])("leaves the path %s to llama.cpp", (model) => {
    expect(builtin({ model }).settings().threshold).toBe(0.5);
  });

  it("ignores the options of the other kind of model", () => {
    const options = { threads: 2, thinking: undefined, gpuIndex: 1 };
    expect([builtin({ ...options, model: "open-jev-2b" }).id, builtin(options).id]).toEqual([
      "builtin:open-jev-2b",
      "builtin",
    ]);
  });

  it.each([{ gpuIndex: -1 }, { gpuIndex: "0" }, { gpu: false }, { dowload: true }])(
    "names the wrong option in %o",
    (options) => {
      expect(() => builtin({ model: "open-jev-2b", ...(options as object) })).toThrow(
        `"${Object.keys(options)[0]}"`,
      );
    },
  );
});

describe.runIf(ON_LINUX_X64)("a managed provider", () => {
  it("downloads only when allowed, and no question waits for it", async () => {
    const world = await World.create();
    expect(await world.client().ready()).toMatchObject({ reason: "not_installed" });
    const client = world.client({ download: true });
    expect(await client.providers()).toMatchObject([{ available: false, reason: "not_installed" }]);
    expect(world.hub.requests).toEqual([]);
    const stages = new Set();
    client.on("progress", ({ stage }) => stages.add(stage));
    expect(await ask(client)).toMatchObject({
      reason: "not_installed",
      message: expect.stringContaining("being downloaded"),
    });
    expect(await client.ready()).toEqual({ available: true });
    expect(stages).toEqual(new Set(["download", "install"]));
    expect(await ask(client)).toMatchObject({ yes: true });
  });

  it.each([
    [undefined, [3_650]],
    [1_000, [0]],
  ])("with timeLimitMs %s, adds %j ms to a request, however often it is sent", async (timeLimitMs, added) => {
    await installed();
    const provider = builtin({ model: "open-jev-2b", timeLimitMs });
    const extendTimeLimit = vi.fn();
    const ignore = () => {};
    const request: ProviderRequest = {
      ...{
        signal: new AbortController().signal,
        emit: ignore,
        settle: ignore,
        addUsage: ignore,
        debug: ignore,
      },
      ...{
        state: SAMPLE.state,
        stateTokens: 50,
        questions: [yesNo("It rains.")],
        isTest: false,
        phase: undefined,
        reportModel: () => {},
        extendTimeLimit,
      },
    };
    await provider.start?.(request);
    await provider.answer(request);
    await provider.answer(request);
    await provider.dispose?.();
    expect(extendTimeLimit.mock.calls.flat()).toEqual(added);
  });

  it("gives a first statement longer than the next, in test() too", async () => {
    const world = await installed();
    world.setFaults({ answerMs: 500 });
    const client = world.client();
    expect(await ask(client)).toMatchObject({ yes: true });
    expect(await client.test()).toMatchObject({ ok: true, overLimit: false });
  });

  it("does not call a state that is no chat a chat", async () => {
    const world = await installed();
    await world.client().ask("It rains.", { state: { weather: "rain" } });
    expect(world.events("request")[1].body.questions.q0.instructions).toBe("It rains.");
  });

  it("is ready even if the warm-up fails", async () => {
    const world = await installed();
    world.setFaults({ status: 500 });
    const client = world.client();
    expect(await client.ready()).toEqual({ available: true });
    world.setFaults({});
    expect(await ask(client)).toMatchObject({ yes: true });
    expect(world.events("start")).toHaveLength(1);
  });

  it("restarts on another card", async () => {
    const world = await installed();
    let gpuIndex = 0;
    const client = world.client({ gpuIndex: () => gpuIndex });
    await client.ready();
    gpuIndex = 1;
    expect(await ask(client)).toMatchObject({ yes: true });
    expect(world.events("start").map(({ args }) => args[3])).toEqual(["cuda:0", "cuda:1"]);
    expect(world.events("sigterm")).toMatchObject([{ pid: world.events("start")[0].pid }]);
  });

  it("waits twice as long after each further crash, unless told by ready()", async () => {
    const world = await installed();
    const client = world.client();
    // A whole number, or float rounding may make a wait a hair longer, which is then rounded up.
    vi.spyOn(performance, "now").mockReturnValue(Math.ceil(performance.now()));
    for (const [crash, seconds] of [undefined, 1, 2, 4].entries()) {
      // Until the last crash has been noticed, ready() has nothing to start.
      await eventually(async () => {
        expect(await client.ready()).toEqual({ available: true });
        expect(world.events("start")).toHaveLength(crash + 1);
      });
      process.kill(world.events("start")[crash].pid, "SIGKILL");
      await eventually(() => expect(world.processes()).toEqual([]));
      const expected = seconds
        ? { message: expect.stringContaining(`left alone for ${seconds} s`) }
        : { available: true };
      await eventually(async () => expect(await client.providers()).toMatchObject([expected]));
    }
  });

  it("gives up on a server that is not ready within 180 s", async () => {
    const world = await installed();
    world.setFaults({ keepLoading: true });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const readying = world.client().ready();
    await eventually(() => expect(world.events("start")).toHaveLength(1));
    vi.advanceTimersByTime(180_000);
    vi.useRealTimers();
    expect(await readying).toMatchObject({ available: false, message: expect.stringContaining("180 s") });
    await eventually(() => expect(world.processes()).toEqual([]));
  });

  it("is not installed from the moment that it is removed", async () => {
    const world = await installed();
    const client = world.client();
    await client.ready();
    await removeModel("open-jev-2b");
    expect(await ask(client)).toMatchObject({ reason: "not_installed" });
  });
});
