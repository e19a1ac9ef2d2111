import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtin } from "@yeanay/builtin";
import { getLlama } from "node-llama-cpp";
import { describe, expect, onTestFinished, test } from "vitest";
import { Caller } from "../../../providers/builtin/src/calls/caller";
import { builtinClient, enginePids } from "../../support/builtin-client";
import { sleep } from "../../support/providers";
import { scratchFolder, writeKnownModel } from "../../support/tiny-model";

const folder = scratchFolder();
const model = writeKnownModel(folder());
const state = "Some text.";
const PATIENT = { timeout: 30_000 };

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe.skipIf(process.platform === "win32")("the child process", () => {
  test("a crash costs only the answer in flight", async () => {
    let requests = 0;
    const debug = ({ type }: { type: string }) =>
      type === "request" && ++requests === 2 && process.kill(enginePids()[0] as number, "SIGKILL");
    const { first, second, third } = await builtinClient({ model }, { debug }).decide(
      { first: "^ 1", second: "^ 2", third: "~ 3" },
      { state },
    );
    expect(first.yes).toBe(true);
    expect(second).toMatchObject({ reason: "server_error", message: expect.stringContaining("SIGKILL") });
    expect(third.probability).toBeCloseTo(0.2, 2);
  });

  test("several models are registered at once, and dispose ends them all", async () => {
    const other = join(folder(), "other.gguf");
    writeFileSync(other, readFileSync(model));
    const client = builtinClient({ model }).register(builtin({ model: other, gpu: false, threads: 1 }));
    expect((await client.providers()).map(({ id, available }) => [id, available])).toEqual([
      ["builtin:known", true],
      ["builtin:other", true],
    ]);
    expect(enginePids()).toEqual([]);
    await Promise.all([client.ready(), client.ready(), client.ready({ provider: "builtin:other" })]);
    expect(enginePids()).toHaveLength(2);
    await client.dispose();
    expect(enginePids()).toEqual([]);
  });

  test("a short deadline does not keep the model from loading", async () => {
    const client = builtinClient({ model });
    expect((await client.ask("^", { state, deadlineMs: 1 })).reason).toBe("timeout");
    expect((await client.ask("^", { state })).yes).toBe(true);
    expect(enginePids()).toHaveLength(1);
  });

  test("a ready() that dispose() overtakes loads nothing", async () => {
    const client = builtinClient({ model });
    const ready = client.ready();
    await client.dispose();
    await sleep(300);
    expect([(await ready).reason, enginePids()]).toEqual(["cancelled", []]);
  });

  async function startHost(then: string) {
    const script = `import { DecisionClient } from "yeanay"; import { builtin } from "@yeanay/builtin";
      const client = new DecisionClient({ provider: builtin({ model: process.argv[1], gpu: false, threads: 1, timeLimitMs: 30000 }) });
      console.log((await client.ask("^", { state: "x" })).status); ${then}`;
    const host = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script, model]);
    onTestFinished(() => void host.kill());
    expect(String((await once(host.stdout, "data"))[0])).toBe("answered\n");
    return { host, engine: enginePids(host.pid)[0] as number };
  }

  test("it ends with a parent that is killed", async () => {
    const { host, engine } = await startHost("setInterval(() => {}, 1000);");
    expect(isRunning(engine)).toBe(true);
    host.kill("SIGKILL");
    await expect.poll(() => isRunning(engine), PATIENT).toBe(false);
  });

  test("it does not keep an idle host alive", async () => {
    const { host } = await startHost("");
    await expect.poll(() => host.exitCode, PATIENT).toBe(0);
  });

  test("a reply that arrives during dispose() does not let the host end early", async () => {
    // The loop is blocked until the engine's reply is waiting in the channel.
    const { host } = await startHost(`process.exitCode = 7;
      client.ask("^", { state: "y" });
      for (let ticks = 0; ticks < 100; ticks++) await 0;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      await client.dispose(); process.exitCode = 0;`);
    await expect.poll(() => host.exitCode, PATIENT).not.toBeNull();
    expect(host.exitCode).toBe(0);
  });

  test("the host's own model runs in process, and stays the host's", async () => {
    const loaded = await (await getLlama({ gpu: false, build: "never" })).loadModel({ modelPath: model });
    const client = builtinClient({ model: loaded });
    expect((await client.ask("^", { state })).probability).toBeCloseTo(0.9, 2);
    expect(enginePids()).toEqual([]);
    await client.dispose();
    expect(loaded.disposed).toBe(false);
    await loaded.dispose();
    expect((await builtinClient({ model: loaded }).ask("^", { state })).reason).toBe("not_installed");
  });
});

test.each([
  ["missing", undefined, "There is no file at"],
  ["empty", Buffer.alloc(0), "not a GGUF"],
  ["a web page", Buffer.from("<!doctype html>"), "not a GGUF"],
  ["cut in its header", readFileSync(model).subarray(0, 900), "truncated"],
  ["cut in its weights", readFileSync(model).subarray(0, -5000), "truncated"],
])("a file that is %s says so", async (_, bytes, words) => {
  const path = join(folder(), "model.gguf");
  if (bytes) writeFileSync(path, bytes);
  const client = builtinClient({ model: path });
  const failure = { reason: "not_installed", message: expect.stringContaining(words) };
  expect(await client.ready()).toMatchObject(failure);
  expect(await client.ask("^", { state })).toMatchObject(failure);
});

test("a wrong option is named", () => {
  expect(() => builtin({ contextSize: 5 })).toThrow('"contextSize"');
  expect(() => builtin({ downlod: true } as never)).toThrow('"downlod"');
  expect(() => builtin({ thinking: "yes" } as never)).toThrow('"thinking"');
  expect(() => builtin({ model: "https://" })).toThrow('"model"');
});

test("an engine that cannot be started throws to its caller, and leaves no rejection behind", () => {
  const refuse = () => {
    throw new Error("no child processes");
  };
  expect(() => new Caller(refuse)).toThrow("no child processes");
});
