import {
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { removeModel } from "@yeanay/builtin";
import { describe, expect, it, vi } from "vitest";
import type { DecisionClient } from "yeanay";
import type { Progress } from "yeanay/provider";
import { eventually, JEV_2B, type Toolchain, WEIGHTS, World } from "./world";

const BASE = `managed/hub/models--Qwen--Qwen3.5-2B/snapshots/${JEV_2B.base.revision}`;
const STAGES = ["/tree/", "/source.tar.gz", "/wheels/torch", "/head.pt", "/model.safetensors"];
const ANSWERED = { status: "answered", probability: 0.2, yes: true };

export const ask = (client: DecisionClient) =>
  client.ask("It rains.", { messages: [{ role: "user", content: "Rain." }] });

/** Installing, serving and removing, with whichever uv and Python the toolchain brings. */
export function describeLifeCycle(toolchain: Toolchain) {
  describeInstalling(() => World.create(toolchain));
  describeServing(async () => {
    const world = await World.create(toolchain);
    expect(await world.install()).toEqual({ ok: true });
    return world;
  });
}

function describeInstalling(create: () => Promise<World>) {
  describe("installing", () => {
    it("installs where the user has made their own choice of uv's Python", async () => {
      const world = await create();
      vi.stubEnv("UV_NO_MANAGED_PYTHON", "1");
      vi.stubEnv("UV_PYTHON_PREFERENCE", undefined);
      expect(await world.install()).toEqual({ ok: true });
    });

    it("plans, installs, answers and removes", async () => {
      const world = await create();
      expect(await world.plan()).toMatchObject({ installed: false, verdict: { status: "recommended" } });
      expect([world.hub.requests, world.files()]).toEqual([[], []]);

      const steps: Progress[] = [];
      expect(await world.install("open-jev-2b", { onProgress: (step) => steps.push(step) })).toEqual({
        ok: true,
      });
      expect(steps).toContainEqual({ stage: "install", name: "Python packages", done: 0 });
      expect(steps.at(-1)).toEqual({
        stage: "download",
        name: "model.safetensors",
        done: 200_000,
        total: 200_000,
      });
      expect(
        world
          .files()
          .filter((path) => /README|modeling|downloads|\.part|\.lock$/.test(path) && !path.includes("venv")),
      ).toEqual([]);
      expect(await world.listed()).toMatchObject({ installed: true });
      expect(await ask(world.client())).toMatchObject({ ...ANSWERED, threshold: 0.1 });

      expect(await removeModel("open-jev-2b")).toEqual({ ok: true, removed: true });
      expect(world.files()).toEqual([]);
      await eventually(() => expect(world.processes()).toEqual([]));
    });

    it.each(STAGES)("recovers from an installer that is killed at %s", async (stage) => {
      const world = await create();
      world.hub.stall = stage;
      const host = world.startHost("install");
      await eventually(() => expect(world.hub.stalled).toBe(true));
      await host.kill();
      await eventually(() => expect(world.processes()).toEqual([]));
      expect(await world.listed()).toMatchObject({ installed: false });
      expect(await ask(world.client())).toMatchObject({ reason: "not_installed" });

      world.hub.stall = undefined;
      // Spares the wait for the dead process's lock to go stale.
      utimesSync(join(world.cacheDir, "managed.lock"), 0, 0);
      expect(await world.install()).toEqual({ ok: true });
      expect(await ask(world.client())).toMatchObject(ANSWERED);
    });

    it.each(STAGES)("leaves nothing after a cancellation at %s and a removal", async (stage) => {
      const world = await create();
      world.hub.stall = stage;
      const cancel = new AbortController();
      const installing = world.install("open-jev-2b", { signal: cancel.signal });
      await eventually(() => expect(world.hub.stalled).toBe(true));
      cancel.abort();
      expect(await installing).toMatchObject({ ok: false, reason: "cancelled" });
      await eventually(() => expect(world.processes()).toEqual([]));
      expect(await removeModel("open-jev-2b")).toMatchObject({ ok: true });
      expect(world.files()).toEqual([]);
    });

    it("resumes a download where it stopped", async () => {
      const world = await create();
      world.hub.stall = "/model.safetensors";
      const cancel = new AbortController();
      const installing = world.install("open-jev-2b", { signal: cancel.signal });
      await eventually(() =>
        expect(statSync(join(world.cacheDir, BASE, "model.safetensors.part")).size).toBe(100_000),
      );
      cancel.abort();
      await installing;
      world.hub.stall = undefined;
      expect(await world.install()).toEqual({ ok: true });
      expect(world.hub.fetched("/model.safetensors").map(({ range }) => range)).toEqual([
        undefined,
        "bytes=100000-",
      ]);
      expect(world.hub.fetched("/source.tar.gz")).toHaveLength(1);
      expect(readFileSync(join(world.cacheDir, BASE, "model.safetensors")).equals(WEIGHTS)).toBe(true);
    });

    it("lets two processes install at once, and fetches each file once", async () => {
      const world = await create();
      const hosts = [world.startHost("install"), world.startHost("install")];
      expect(await Promise.all(hosts.map(({ said }) => said))).toEqual([{ ok: true }, { ok: true }]);
      expect([
        world.hub.fetched("/source.tar.gz").length,
        world.hub.fetched("/model.safetensors").length,
      ]).toEqual([1, 1]);
      expect(await ask(world.client())).toMatchObject(ANSWERED);
    });

    it("says what uv said when it fails, and fetches no weights", async () => {
      const world = await create();
      world.hub.refuse = ["/wheels/torch", 404];
      expect(await world.install()).toMatchObject({
        ok: false,
        message: expect.stringMatching(/uv failed.*torch/),
      });
      expect(world.hub.fetched("/resolve/")).toEqual([]);
      expect(await world.listed()).toMatchObject({ installed: false });
    });

    it("notices a damaged file, and fetches only that again", async () => {
      const world = await create();
      await world.install();
      truncateSync(join(world.cacheDir, BASE, "model.safetensors"), 10);
      expect(await world.listed()).toMatchObject({ installed: false });
      expect(await world.install()).toEqual({ ok: true });
      expect([world.hub.fetched("/head.pt").length, world.hub.fetched("/model.safetensors").length]).toEqual([
        1, 2,
      ]);
    });

    it("removes only its own files, and the runtime with the last model", async () => {
      const world = await create();
      await world.install("open-jev-2b");
      await world.install("open-jev-9b");
      const theirs = join(world.cacheDir, "managed/hub/models--someone--else");
      mkdirSync(theirs);
      writeFileSync(join(theirs, "notes.txt"), "mine");
      await removeModel("open-jev-2b");
      expect(existsSync(join(world.cacheDir, BASE))).toBe(false);
      expect(await ask(world.client({ model: "open-jev-9b" }))).toMatchObject(ANSWERED);
      await removeModel("open-jev-9b");
      expect(
        world.files().filter((path) => !"managed/hub/models--someone--else/notes.txt".startsWith(path)),
      ).toEqual([]);
      expect(readFileSync(join(theirs, "notes.txt"), "utf8")).toBe("mine");
    });
  });
}

function describeServing(installed: () => Promise<World>) {
  describe("serving", () => {
    it("starts once, on the best card, without the host's secrets, and warms up on the sample", async () => {
      const world = await installed();
      vi.stubEnv("OPENROUTER_API_KEY", "secret");
      vi.stubEnv("PYTHONPATH", "secret");
      vi.stubEnv("CUDA_VISIBLE_DEVICES", "secret");
      const client = world.client();
      expect(await client.providers()).toMatchObject([{ available: true }]);
      expect(world.events("start")).toEqual([]);
      expect(await Promise.all([ask(client), ask(client)])).toMatchObject([ANSWERED, ANSWERED]);

      const [{ args, env }, ...others] = world.events("start");
      const hub = join(world.cacheDir, "managed/hub");
      expect(others).toEqual([]);
      expect(args.join(" ")).toBe(
        `--checkpoint ${hub}/models--ZefanCai--Open-Jev-2B/snapshots/${JEV_2B.checkpoint.revision}/package/checkpoint --device cuda:1 --max-length 4096 --batch-size 8 --no-prefix-cache --host 127.0.0.1 --port 0`,
      );
      expect(env).toMatchObject({ HF_HUB_CACHE: hub, HF_HUB_OFFLINE: "1", CUDA_DEVICE_ORDER: "PCI_BUS_ID" });
      expect(Object.values(env)).not.toContain("secret");
      const [warmUp, question] = world.events("request").map(({ body }) => body);
      expect(JSON.stringify(warmUp)).toContain("Innkeeper");
      expect(question.questions.q0.instructions).toEqual({
        task: "It rains.",
        about: expect.stringContaining("newest message"),
      });
    });

    it("restarts after being killed while idle, and while answering", async () => {
      const world = await installed();
      const client = world.client();
      await client.ready();
      process.kill(world.events("start")[0].pid, "SIGKILL");
      await eventually(() => expect(world.processes()).toEqual([]));
      expect(await ask(client)).toMatchObject(ANSWERED);

      world.setFaults({ answerMs: 20_000 });
      const requests = world.events("request").length;
      const asking = ask(client);
      await eventually(() => expect(world.events("request")).toHaveLength(requests + 1));
      process.kill(world.events("start")[1].pid, "SIGKILL");
      expect(await asking).toMatchObject({
        reason: "server_error",
        message: expect.not.stringContaining("baseUrl"),
      });
      world.setFaults({});
      await eventually(async () => expect(await client.providers()).toMatchObject([{ available: true }]));
      expect(await ask(client)).toMatchObject(ANSWERED);
    });

    it("reports a server that is killed while loading", async () => {
      const world = await installed();
      world.setFaults({ keepLoading: true });
      const readying = world.client().ready();
      await eventually(() => expect(world.events("start")).toHaveLength(1));
      process.kill(world.events("start")[0].pid, "SIGKILL");
      expect(await readying).toMatchObject({ available: false, message: expect.stringContaining("SIGKILL") });
      await eventually(() => expect(world.processes()).toEqual([]));
    });

    it("restarts a server that is killed while warming up", async () => {
      const world = await installed();
      world.setFaults({ answerMs: 20_000 });
      const asking = ask(world.client());
      await eventually(() => expect(world.events("request")).toHaveLength(1));
      world.setFaults({});
      process.kill(world.events("start")[0].pid, "SIGKILL");
      expect(await asking).toMatchObject(ANSWERED);
    });

    it("gives the cause of a failed start, and backs off for a minute", async () => {
      const world = await installed();
      const client = world.client();
      world.setFaults({ failToLoad: true });
      expect(await ask(client)).toMatchObject({
        reason: "server_error",
        message: expect.stringContaining("out of memory"),
      });
      world.setFaults({});
      const now = performance.now.bind(performance);
      const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 50_000);
      expect(await ask(client)).toMatchObject({ message: expect.stringContaining("left alone") });
      expect(world.events("start")).toHaveLength(1);
      clock.mockImplementation(() => now() + 60_000);
      expect(await ask(client)).toMatchObject(ANSWERED);
    });

    it.each([{}, { keepLoading: true }, { ignoreSigterm: true }])(
      "stops with SIGTERM, then SIGKILL: %o",
      async (faults) => {
        const world = await installed();
        world.setFaults(faults);
        const client = world.client();
        const readying = client.ready();
        await eventually(() => expect(world.events("start")).toHaveLength(1));
        if (!faults.keepLoading) await readying;
        await client.dispose();
        expect(world.events("sigterm")).toHaveLength(1);
        expect(world.processes()).not.toContain(String(world.events("start")[0].pid));
        await eventually(() => expect(world.processes()).toEqual([]));
        expect(await world.listed()).toMatchObject({ installed: true });
      },
    );

    it.each([
      ["loading", { keepLoading: true }, 0],
      ["warming up", { answerMs: 60_000 }, 1],
      ["idle", { ignoreSigterm: true }, 2],
    ])("leaves no orphan when the host is killed with the server %s", async (_, faults, requests) => {
      const world = await installed();
      world.setFaults(faults);
      const host = world.startHost("stay");
      await eventually(() =>
        expect([world.events("start").length, world.events("request").length]).toEqual([1, requests]),
      );
      expect(world.processes()).toHaveLength(2);
      await host.kill();
      await eventually(() => expect(world.processes()).toEqual([]));
    });

    it.each([
      ["is idle", "ask", {}, ANSWERED],
      ["loads for nobody", "hurry", { keepLoading: true }, { reason: "timeout" }],
    ] as const)("lets the host end by itself while the server %s", async (_, task, faults, answer) => {
      const world = await installed();
      world.setFaults(faults);
      const host = world.startHost(task);
      expect(await host.said).toMatchObject(answer);
      expect(await host.ended).toEqual([0, null]);
      await eventually(() => expect(world.processes()).toEqual([]));
    });
  });
}
