import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import KeyvRedis from "@keyv/redis";
import Keyv from "keyv";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { freePort } from "../support/loopback";
import { onOff, playedChat } from "../support/turns";

const installed = !spawnSync("redis-server", ["--version"]).error;
const template = [onOff('decision:"The vault opens."'), onOff('decision_choice:"Mood" == "furious"')];

// CI installs redis-server, so there its absence is a failure.
describe.skipIf(!installed && !process.env.CI)("a cache in redis-server", () => {
  const adapters: KeyvRedis<string>[] = [];
  let port: number;
  let redis: ChildProcess;

  async function start() {
    redis = spawn("redis-server", [
      "--bind",
      "127.0.0.1",
      "--port",
      `${port}`,
      "--save",
      "",
      "--dir",
      tmpdir(),
    ]);
    let log = "";
    redis.stdout?.on("data", (chunk) => {
      log += chunk;
    });
    await vi.waitFor(() => expect(log).toContain("Ready to accept connections"), 30_000);
  }

  async function stop() {
    if (redis.kill("SIGKILL")) await once(redis, "exit");
  }

  /** One server of a fleet: its own client, model and connection. */
  function server(timeoutMs: number) {
    const adapter = new KeyvRedis<string>(`redis://127.0.0.1:${port}`);
    adapters.push(adapter);
    const store = new Keyv({ store: adapter }).on("error", () => {});
    return {
      adapter,
      ...playedChat({ "The vault opens.": 0.9, Mood: "furious" }, {}, { cache: { store, timeoutMs } }),
    };
  }

  beforeAll(async () => {
    port = await freePort();
    await start();
  });

  afterAll(async () => {
    await Promise.allSettled(adapters.map((adapter) => adapter.disconnect(true)));
    await stop();
  });

  it("lets a second server swipe without asking, and stores only expiring digests and numbers", async () => {
    const [first, second] = [server(10_000), server(10_000)];
    const turn = first.next();
    expect(await turn.render(template)).toEqual(["on", "on"]);
    const client = first.adapter.client as { sendCommand(args: string[]): Promise<unknown> };
    await vi.waitFor(async () => expect(await client.sendCommand(["DBSIZE"])).toBe(2), 10_000);

    const swipe = second.next({ snapshot: JSON.stringify(turn.snapshot()) });
    expect(await swipe.render(template)).toEqual(["on", "on"]);
    expect(second.model.requests).toEqual([]);
    for (const key of (await client.sendCommand(["KEYS", "*"])) as string[]) {
      expect(key).toMatch(/yeanay:1:[0-9a-f]{64}$/);
      expect(await client.sendCommand(["GET", key])).not.toMatch(/vault|furious|Message/);
      expect(await client.sendCommand(["PTTL", key])).toBeGreaterThan(0);
    }
  });

  it("asks the model while the store is frozen or dead, and uses it again once it is back", async () => {
    const connected = server(250);
    await connected.adapter.getClient();
    redis.kill("SIGSTOP");
    expect(await connected.next().render(template)).toEqual(["on", "on"]);
    expect(connected.model.requests).toHaveLength(1);

    await stop();
    for (const chat of [connected, server(250)]) {
      expect(await chat.next().render(template)).toEqual(["on", "on"]);
      expect(chat.model.requests).toHaveLength(1);
    }

    await start();
    await vi.waitFor(
      async () => {
        await connected.next().render(template);
        const reader = server(2_000);
        await reader.again({ messages: connected.messages }).render(template);
        expect(reader.model.requests).toEqual([]);
      },
      { timeout: 60_000, interval: 1_000 },
    );
  });
});
