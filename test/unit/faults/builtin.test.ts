import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { checkWeights } from "../../../providers/builtin/src/gguf/engine/check-file";
import { loadEngine } from "../../../providers/builtin/src/gguf/engine/load";
import { downloadFetch } from "../../../providers/builtin/src/install/hub-fetch";
import { builtinClient } from "../../support/builtin-client";
import { listen } from "../../support/loopback";
import { scratchFolder, writeKnownModel, writeRandomModel } from "../../support/tiny-model";

const folder = scratchFolder();
const plain = writeRandomModel(folder(), "plain");
const bytes = readFileSync(writeKnownModel(folder()));
afterEach(() => void vi.unstubAllEnvs());

test("two chats at once read the same tokens as one after the other", async () => {
  const template =
    '{{#if !decision:"One." && 0 > var:x}}{{else if decision:"Two." && var:x}}{{else if decision:"Three." && var:x}}{{else if decision:"Four."}}{{/if}}';
  async function tokensRead(atOnce: boolean) {
    const client = builtinClient({ model: plain });
    let tokens = 0;
    client.on("request", ({ usage }) => (tokens += (usage.inputTokens ?? 0) - (usage.cachedTokens ?? 0)));
    await client.ready();
    const play = (name: string) =>
      client
        .turn({ messages: [{ role: "user", name, content: `${name} walks on. `.repeat(20) }] })
        .render(template);
    if (atOnce) await Promise.all(["Ann", "Bob"].map(play));
    else for (const name of ["Ann", "Bob"]) await play(name);
    return tokens;
  }
  expect(await tokensRead(true)).toBeLessThan(1.05 * (await tokensRead(false)));
});

describe.each([
  ["zeroed", Buffer.from(bytes).fill(0, Math.floor(bytes.length * 0.75))],
  ["cut short", bytes.subarray(0, -5_000)],
  [
    "changed in one bit",
    Buffer.from(bytes).fill((bytes.at(-99) ?? 0) ^ 1, bytes.length - 99, bytes.length - 98),
  ],
])("a model's file that is %s", (_, damaged) => {
  test("is found at load, and repaired where it may be downloaded", async () => {
    const options = { model: "https://models.example/tiny.gguf", cacheDir: folder(), sha256: undefined };
    const fetch = vi.fn(async () => new Response(fetch.mock.calls.length === 1 ? damaged : bytes));
    expect(await builtinClient({ ...options, download: true, fetch }).ready()).toEqual({ available: true });
    expect(fetch).toHaveBeenCalledTimes(2);
    const path = join(folder(), "own.gguf");
    writeFileSync(path, damaged);
    const client = builtinClient({ model: path });
    const failure = { reason: "not_installed", message: expect.stringContaining(`damaged. Delete ${path}`) };
    expect([await client.ready(), await client.providers()]).toMatchObject([failure, [failure]]);
  });
});

test("a file without a checksum is searched for zeroed stretches", async () => {
  const [path, weights] = [join(folder(), "old.gguf"), Buffer.alloc(2 ** 24, 7)];
  writeFileSync(path, weights.fill(0, 2 ** 20, 2 ** 20 + 50_000));
  await checkWeights(path, undefined);
  writeFileSync(path, weights.fill(0, 0.75 * 2 ** 24));
  await expect(checkWeights(path, undefined)).rejects.toThrow("damaged");
});

test("a GPU's layers leave room for the context, and too little memory is not blamed on the file", async () => {
  const { Llama, InsufficientMemoryError } = await import("node-llama-cpp");
  const load = vi.spyOn(Llama.prototype, "loadModel").mockRejectedValue(new InsufficientMemoryError());
  onTestFinished(() => load.mockRestore());
  const options = {
    path: plain,
    gpu: false,
    contextSize: 2_048,
    preparedChats: 1,
    threads: 1,
    flashAttention: false,
  };
  await expect(loadEngine(options)).rejects.toThrow(/too little free memory.*contextSize/);
  expect(load).toHaveBeenCalledWith(
    expect.objectContaining({ gpuLayers: { fitContext: { contextSize: 2_048 } } }),
  );
});

describe("a download", () => {
  test("goes through the proxy that the environment names", async () => {
    const server = await listen((_, response) => response.end(bytes));
    const tunnels: unknown[] = [];
    const proxy = createServer().on("connect", ({ url }, socket) => {
      tunnels.push(url);
      const upstream = connect(Number(new URL(server.baseUrl).port), "127.0.0.1", () =>
        socket.write("HTTP/1.1 200 OK\r\n\r\n"),
      );
      socket
        .on("error", () => {})
        .pipe(upstream.on("error", () => {}))
        .pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().then(() => void proxy.close()));
    const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    vi.stubEnv("http_proxy", address).stubEnv("no_proxy", "");
    const client = builtinClient({
      model: `${server.baseUrl}/tiny.gguf`,
      download: true,
      cacheDir: folder(),
    });
    expect([await client.ready(), tunnels]).toEqual([{ available: true }, [new URL(server.baseUrl).host]]);
  });

  test.each([
    ["https://huggingface.co/a/b", "Bearer hf_secret"],
    ["https://models.example/a/b", undefined],
  ])("from %s is signed with %s", async (url, authorization) => {
    vi.stubEnv("HF_TOKEN", "hf_secret").stubEnv("HF_ENDPOINT", "");
    const fetch = vi.fn(async () => new Response());
    await downloadFetch(fetch)(url);
    expect(fetch).toHaveBeenCalledWith(url, { headers: { authorization } });
  });

  test.each([{ "retry-after": "1" }, { ratelimit: '"resolvers";r=0;t=1' }])(
    "waits out a 429 with %j",
    async (headers) => {
      const times: number[] = [];
      const fetch = async () =>
        times.push(performance.now()) === 1
          ? new Response("", { status: 429, headers: headers as never })
          : new Response(bytes);
      const client = builtinClient({
        model: "https://models.example/tiny.gguf",
        download: true,
        cacheDir: folder(),
        fetch,
      });
      expect(await client.ready()).toEqual({ available: true });
      expect((times[1] ?? 0) - (times[0] ?? 0)).toBeGreaterThan(990);
    },
  );
});
