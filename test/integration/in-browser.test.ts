import { type BrowserContext, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { CHROMIUM } from "../support/chromium";
import { hubMirror, type Mirror, staticSite } from "../support/in-browser";
import { scratchFolder } from "../support/tiny-model";

const folder = scratchFolder();
let hub: Mirror;
let site: Awaited<ReturnType<typeof staticSite>>;
let browser: BrowserContext;
let page: Page;

const textOf = (selector: string, on = page) =>
  expect.poll(() => on.locator(selector).innerText(), { timeout: 300_000, interval: 500 });
const download = () => page.getByRole("button", { name: "Download 574 MB" }).click();

beforeAll(async () => {
  hub = await hubMirror();
  vi.stubEnv("HF_ENDPOINT", hub.baseUrl);
  site = await staticSite({
    configFile: "examples/chat-app/in-browser/vite.config.ts",
    build: { outDir: folder() },
  });
  // A private window keeps its storage in memory, and has too little.
  browser = await chromium.launchPersistentContext(folder(), {
    executablePath: CHROMIUM,
    viewport: { width: 1440, height: 860 },
  });
  page = await browser.newPage();
  await page.goto(site.url);
});
afterAll(() => Promise.all([browser.close(), site.close(), hub.close()]));

test("the example app fetches nothing until it is asked to, resumes a broken download, and then decides in the page", async () => {
  await textOf("#providers").toContain("Not installed yet");
  expect(hub.requests).toEqual([]);
  hub.breakAt = 999_999;
  await download();
  await textOf("#test-result").toContain("ended early");
  await download();
  await textOf("#prompt").toContain("A room costs 5 silver");
  expect(hub.requests).toEqual([
    ["tokenizer.json", 0],
    ["model.safetensors", 0],
    ["model.safetensors", 1_000_000],
  ]);
  await page.getByLabel("Message").fill("Je dégaine mon épée et j'attaque le bandit !");
  await page.getByRole("button", { name: "Send" }).click();
  await textOf("#prompt").toContain("short, fast sentences");
  if (process.env.YEANAY_SCREENSHOT) await page.screenshot({ path: process.env.YEANAY_SCREENSHOT });
});

test("a second tab runs the stored model beside the first, without a download", async () => {
  const second = await browser.newPage();
  await second.goto(site.url);
  await textOf("#prompt", second).toContain("A room costs 5 silver");
  expect(hub.requests).toHaveLength(3);
  await second.close();
});

test("only the model is kept, and damage to it is found at load", async () => {
  const names = await page.evaluate(`(async () => {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("yeanay");
    const names = (await Array.fromAsync(folder.keys())).sort();
    const file = await (await folder.getFileHandle(names[0])).createWritable({ keepExistingData: true });
    await file.write({ type: "write", position: 250e6, data: "damage" });
    await file.close();
    return names;
  })()`);
  expect(names).toEqual([expect.stringMatching(/\.encoder$/), expect.stringMatching(/\.ready$/)]);
  await page.reload();
  await textOf("#statements").toContain("damaged");
  await page.getByRole("button", { name: "Check again" }).click();
  await textOf("#providers").toContain("Not installed yet");
});
