import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { builtinClient } from "../../support/builtin-client";
import { listen } from "../../support/loopback";
import { scratchFolder, writeKnownModel } from "../../support/tiny-model";

const folder = scratchFolder();
const bytes = readFileSync(writeKnownModel(folder()));
const sha256 = createHash("sha256").update(bytes).digest("hex");
const installed = `tiny.${sha256.slice(0, 12)}.gguf`;
const state = "Some text.";

async function serve(handler: (request: IncomingMessage, response: ServerResponse) => void): Promise<string> {
  const server = await listen((_, response, request) => handler(request, response));
  onTestFinished(() => server.close());
  return `${server.baseUrl}/tiny.gguf`;
}

/** Serves the model with ranges, as the hub does. `cut` breaks the connection after that many bytes. */
function sendModel(request: IncomingMessage, response: ServerResponse, cut?: number, etag = '"one"'): void {
  const fresh = (request.headers["if-range"] ?? etag) === etag;
  const start = fresh ? Number(request.headers.range?.match(/\d+/)?.[0] ?? 0) : 0;
  response.writeHead(start ? 206 : 200, { "content-length": bytes.length - start, etag });
  if (cut === undefined) response.end(bytes.subarray(start));
  else response.write(bytes.subarray(start, start + cut), () => setTimeout(() => response.destroy(), 200));
}

const files = (cacheDir: string) => readdirSync(join(cacheDir, "models"));

test("follows a redirect to another host, reports progress, and downloads once for two clients", async () => {
  let downloads = 0;
  const storage = await serve((request, response) => ++downloads && sendModel(request, response));
  const model = await serve((_, response) => response.writeHead(302, { location: storage }).end());
  const options = { model, sha256, download: true, cacheDir: folder() };
  const clients = [builtinClient(options), builtinClient(options)];
  const progress = vi.fn();
  for (const client of clients) client.on("progress", progress);
  expect(await Promise.all(clients.map((client) => client.ready()))).toEqual([
    { available: true },
    { available: true },
  ]);
  expect(progress).toHaveBeenLastCalledWith(
    expect.objectContaining({ stage: "download", done: bytes.length, total: bytes.length }),
  );
  expect([downloads, files(options.cacheDir)]).toEqual([1, [installed]]);
});

test("nothing is fetched without download: true, and the default model comes from its pinned commit", async () => {
  const fetch = vi.fn(async () => new Response(null, { status: 404 }));
  vi.stubEnv("HF_ENDPOINT", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const client = builtinClient({ cacheDir: folder(), fetch });
  expect(await client.ready()).toMatchObject({
    reason: "not_installed",
    message: expect.stringContaining("download: true"),
  });
  expect((await client.ask("^", { state })).reason).toBe("not_installed");
  expect(fetch).not.toHaveBeenCalled();
  expect((await builtinClient({ cacheDir: folder(), fetch, download: true }).ready()).message).toContain(
    "HTTP 404",
  );
  expect(fetch).toHaveBeenCalledWith(
    expect.stringMatching(/^https:\/\/huggingface\.co\/HuggingFaceTB\/.*\/resolve\/[0-9a-f]{40}\//),
    expect.anything(),
  );
});

test("a question starts the download but does not wait for it", async () => {
  const client = builtinClient({ model: await serve(sendModel), download: true, cacheDir: folder() });
  expect(await client.ask("^", { state })).toMatchObject({
    reason: "not_installed",
    message: expect.stringContaining("being downloaded"),
  });
  await expect.poll(async () => (await client.ask("^", { state })).yes, { timeout: 30_000 }).toBe(true);
});

test.each([
  ["resumes", '"one"'],
  ["starts again if the file changed", '"two"'],
])("an interrupted download %s", async (_, laterTag) => {
  const ranges: (string | undefined)[] = [];
  let healthy = false;
  const model = await serve((request, response) => {
    if (healthy) sendModel(request, response, undefined, laterTag);
    else if (ranges.length === 0) sendModel(request, response, 10_000);
    else response.destroy();
    ranges.push(request.headers.range);
  });
  const cacheDir = folder();
  const client = builtinClient({ model: `${model}?token=secret`, download: true, cacheDir });
  const { message } = await client.ready();
  expect(message).toMatch(/interrupted.*resume/);
  expect(message).not.toContain("secret");
  expect(files(cacheDir).filter((name) => name.endsWith(".gguf"))).toEqual([]);
  healthy = true;
  expect((await client.ready()).available).toBe(true);
  expect(ranges.at(-1)).toBe("bytes=10000-");
  expect(readFileSync(join(cacheDir, "models", files(cacheDir)[0] as string)).equals(bytes)).toBe(true);
});

test("cancelling stops the download", async () => {
  const controller = new AbortController();
  const closed = vi.fn();
  const model = await serve((_, response) => response.on("close", closed).write(bytes.subarray(0, 100)));
  const client = builtinClient({ model, download: true, cacheDir: folder() });
  client.on("progress", () => controller.abort());
  expect((await client.ready({ signal: controller.signal })).reason).toBe("cancelled");
  await expect.poll(() => closed.mock.calls.length, { timeout: 30_000 }).toBe(1);
});

test.each([
  ["a wrong checksum", { sha256 }, "checksum"],
  ["a web page", {}, "not a GGUF"],
])("%s leaves nothing behind", async (_, options, words) => {
  const cacheDir = folder();
  const model = await serve((_, response) => response.end("<html>Sign in</html>"));
  expect((await builtinClient({ model, download: true, cacheDir, ...options }).ready()).message).toContain(
    words,
  );
  expect(files(cacheDir)).toEqual([]);
});

test("a file larger than the free space is refused before it is fetched", async () => {
  const model = await serve((_, response) =>
    response.writeHead(200, { "content-length": 9e15 }).write("GGUF"),
  );
  expect((await builtinClient({ model, download: true, cacheDir: folder() }).ready()).message).toContain(
    "Not enough disk space",
  );
});

test.runIf(existsSync("/dev/full"))("a disk that fills up says so", async () => {
  const cacheDir = folder();
  mkdirSync(join(cacheDir, "models"));
  symlinkSync("/dev/full", join(cacheDir, "models", `${installed}.part`));
  const client = builtinClient({ model: await serve(sendModel), sha256, download: true, cacheDir });
  expect(await client.ready()).toMatchObject({
    reason: "not_installed",
    message: expect.stringContaining("is full"),
  });
  expect(files(cacheDir)).not.toContain(installed);
});

test("a cache folder that cannot be made is named", async () => {
  const cacheDir = join(folder(), "a-file");
  writeFileSync(cacheDir, "");
  expect(
    (await builtinClient({ model: await serve(sendModel), download: true, cacheDir }).ready()).message,
  ).toContain(cacheDir);
});

test("a download that was stopped during its check is not fetched again", async () => {
  const cacheDir = folder();
  mkdirSync(join(cacheDir, "models"));
  writeFileSync(join(cacheDir, "models", `${installed}.part`), bytes);
  const model = await serve((_, response) =>
    response.writeHead(416, { "content-range": `bytes */${bytes.length}` }).end(),
  );
  expect(await builtinClient({ model, sha256, download: true, cacheDir }).ready()).toEqual({
    available: true,
  });
});
