import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { build } from "tsup";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { DecisionClient } from "yeanay";
import { defineProvider, ProviderError } from "yeanay/provider";
import { type ScriptedProvider, scriptedProvider } from "yeanay/testing";
import { createApi } from "../../examples/chat-app/api";
import { type Server, serve } from "../../examples/chat-app/serve";
import { launchChromium } from "../support/chromium";
import { FILES } from "../support/content";
import { listen } from "../support/loopback";

const prepare = vi.fn();
const patiently = { timeout: 30_000 };
let browser: Browser;
let page: Page;
let server: Server;
let provider: ScriptedProvider;
let pageErrors: Error[];

const textOf = (selector: string) => expect.poll(() => page.locator(selector).innerText(), patiently);
const click = (name: string) => page.getByRole("button", { name }).click();

async function send(message: string) {
  await page.getByLabel("Message").fill(message);
  await click("Send");
  await page.waitForSelector('body[aria-busy="false"]');
}

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

beforeEach(async () => {
  provider = scriptedProvider({}, { otherwise: 0.1, threshold: 0.4 })
    .when(/fight/, (_, state) =>
      state.kind === "chat" && state.messages.at(-1)?.content === "I attack!" ? 0.9 : 0.2,
    )
    .when(/place/, "an inn");
  const check = () => Promise.reject(new ProviderError("unauthorized", "The key was refused."));
  const client = new DecisionClient()
    .register(scriptedProvider({}, { id: "paid", settings: { billed: true }, strict: true }))
    .register({ ...provider, prepare })
    .register(defineProvider({ id: "locked", answer: check, check }));
  server = await serve(createApi(client), 0);
  page = await browser.newPage();
  pageErrors = [];
  page.on("pageerror", (error) => pageErrors.push(error));
  await page.goto(server.url);
  await textOf("#prompt").toContain("Crooked Lantern");
});
afterEach(async () => {
  await page.close();
  await server.close();
  expect(pageErrors).toEqual([]);
});

test("a card, a preset and a lorebook are played, and a wrong file is named", async () => {
  const { card, preset, book } = FILES.sillytavern;
  const json = (name: string, value: unknown) => ({
    name,
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(value)),
  });
  const transfer = await page.evaluateHandle(
    (bytes) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from(bytes)], "mira.png"));
      return data;
    },
    [...card],
  );
  await page.dispatchEvent("#chat", "drop", { dataTransfer: transfer });
  await textOf("#messages").toContain("Hello, Sam.");
  await page.setInputFiles("#file", [
    json("p.json", preset),
    json("b.json", book),
    json("chat.json", [{ role: "user", content: "Hi" }]),
  ]);
  await textOf("#file-error").toContain("chat.json");
  await send("I polish my sword.");
  await textOf("#prompt").toMatch(/Sam's sword is cursed\..*Mira guards Sam\./s);
});

test("providers are listed, tested and switched, and an unavailable one says why", async () => {
  expect(await page.getByRole("radio", { name: /locked.*The key was refused/ }).isDisabled()).toBe(true);
  expect(await page.getByRole("radio", { name: /scripted/ }).isChecked()).toBe(true);
  await click("Test provider");
  await textOf("#test-result").toContain("It works");
  await page.getByRole("radio", { name: /^off/ }).check();
  await textOf("#prompt").not.toContain("Crooked Lantern");
  await textOf("#statements").toContain("no answer");
});

test("a message moves the gauge and the prompt, a timer holds it, and undo takes it back", async () => {
  const fight = "#statements li:first-child";
  await send("I attack!");
  await textOf(fight).toMatch(/yes\s+0\.90\s+threshold 0\.40/);
  expect(
    await page.locator(`${fight} i`).evaluateAll((parts) => parts.map(({ style }) => style.cssText)),
  ).toEqual(["width: 90%;", "left: 40%;"]);
  await textOf("#prompt mark").toContain("short, fast sentences");
  await click("Next line");
  await textOf(fight).toContain("sticky");
  await click("Undo");
  await click("Undo");
  await textOf(fight).toMatch(/no\s+0\.20/);
  await textOf("#prompt").toContain("Take your time");
});

test("typing prepares the next window", async () => {
  await page.getByLabel("Message").pressSequentially("Hello");
  await expect
    .poll(() => prepare.mock.lastCall?.[0].messages.at(-1), patiently)
    .toMatchObject({ name: "Sam", content: "Hello" });
});

test("an edited template is rendered and linted, and markup stays text", async () => {
  await send("<img src=x>");
  await page.getByLabel("Template").fill('{{input}} {{#if decision:"Sam waves."}}a{{else}}b{{/if}}\n{{/if}}');
  await textOf("#prompt").toContain("<img src=x> b");
  await textOf("#diagnostics").toContain("Line 2");
  expect(await page.locator("section img").count()).toBe(0);
});

test("another page cannot call the app", async () => {
  const other = await listen((_, response) => response.end("Another site"));
  onTestFinished(other.close);
  await page.goto(other.baseUrl);
  const calls = provider.calls.length;
  const request = { method: "POST", mode: "no-cors", body: '{"provider":"scripted"}' } as const;
  await page.evaluate(([url, init]) => fetch(url, init).then(String, String), [
    `${server.url}/api/test`,
    request,
  ] as const);
  expect(provider.calls).toHaveLength(calls);
  expect(
    (await fetch(`${server.url}/api/test`, { ...request, headers: { origin: other.baseUrl } })).status,
  ).toBe(403);
  const [rebound] = await once(get(server.url, { headers: { host: "app.example" } }), "response");
  expect(rebound.statusCode).toBe(403);
});

test.each([
  ["/api/turn", "{", 400],
  ["/api/turn", "{}", 400],
  ["/api/constructor", "{}", 404],
  ["/api/turn", " ".repeat(2 ** 25 + 1), 413],
])("a bad call is refused (%#)", async (path, body, status) => {
  const response = await fetch(server.url + path, { method: "POST", body, headers: { origin: server.url } });
  expect(response.status).toBe(status);
});

test("on a fresh computer it starts with decisions off, offers the download, and stops on Ctrl-C", async () => {
  const cache = mkdtempSync(join(tmpdir(), "yeanay-app-"));
  const app = spawn(process.execPath, ["--import", "tsx", "examples/chat-app/main.ts", "--port", "0"], {
    env: { PATH: process.env.PATH, YEANAY_CACHE_DIR: cache },
  });
  onTestFinished(() => {
    app.kill();
    rmSync(cache, { recursive: true });
  });
  const [line] = await once(app.stdout, "data");
  await page.goto(String(line).replace(/.* /, ""));
  await textOf("#prompt").toContain("Take your time");
  await textOf("#providers").toMatch(/Download \d+ MB[\s\S]*TYPESAFE_API_KEY[\s\S]*--chat-url/);
  expect(await page.getByRole("radio", { disabled: true }).count()).toBe(5);
  app.kill("SIGINT");
  expect(await once(app, "exit")).toEqual([0, null]);
});

test("yeanay/testing runs in a browser", async () => {
  const outDir = mkdtempSync(join(tmpdir(), "yeanay-bundle-"));
  onTestFinished(() => rmSync(outDir, { recursive: true }));
  const entry = { core: "src/index.ts", testing: "src/testing/index.ts" };
  await build({
    config: false,
    silent: true,
    entry,
    outDir,
    format: "esm",
    platform: "browser",
    noExternal: [/./],
    splitting: false,
  });
  await page.route("**/bundle/*", (route) =>
    route.fulfill({ path: join(outDir, route.request().url().replace(/.*\//, "")) }),
  );
  const probability = await page.evaluate(`(async () => {
    const { DecisionClient } = await import("/bundle/core.js");
    const { recordProvider, replayProvider, scriptedProvider } = await import("/bundle/testing.js");
    const ask = (provider) => new DecisionClient({ provider }).ask("A.", { state: "text" });
    const recorder = recordProvider(scriptedProvider({ "A.": 0.75 }));
    await ask(recorder);
    return (await ask(replayProvider(recorder.recording()))).probability;
  })()`);
  expect(probability).toBe(0.75);
});
