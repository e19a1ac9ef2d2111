/** The wait in Chromium, through `@yeanay/builtin/web`: npm run bench:browser -- [DATA_FOLDER] */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { readChatFile } from "../../src/cli/chat-flags";
import { CHROMIUM } from "../support/chromium";
import { hubMirror, staticSite } from "../support/in-browser";
import { median } from "./median";

const TURNS = 5;
const [data = "../shared/data"] = process.argv.slice(2);
const { messages } = await readChatFile(join(data, "chats/long-form.jsonl"));
const turn = JSON.parse(readFileSync(join(data, "turns/8.json"), "utf8"));
const root = mkdtempSync(join(tmpdir(), "yeanay-bench-"));
writeFileSync(
  join(root, "index.html"),
  `<script type="module">
    import { builtin } from "${resolve("providers/builtin/src/web.ts")}";
    import { choice, DecisionClient } from "${resolve("src/index.ts")}";
    window.measure = async ({ hub, messages, turn, turns }) => {
      const time = async (work) => { const start = performance.now(); await work(); return performance.now() - start; };
      const questions = { ...[...turn.statements, ...turn.choices.map(({ subject, options }) => choice(subject, options))] };
      const client = new DecisionClient({ provider: builtin({ download: true, hub }) });
      const ms = { "install and load": [await time(() => client.ready())], cold: [], prepared: [], paused: [] };
      const ends = [...messages.keys()].filter((at) => at >= 4 && messages[at].role === "user").slice(0, turns);
      for (const end of ends) for (const start of ["cold", "prepared", "paused"]) {
        const window = messages.slice(end - 4, end + 1).map((message, at) => (at ? message : { ...message, content: start + " " + message.content }));
        const { name: user, content } = window[4];
        if (start !== "cold") await client.prepare({ messages: window.slice(0, 4), draft: start === "paused" ? content : "", user });
        ms[start].push(await time(async () => {
          const { 0: { message } } = await client.decide(questions, { messages: window });
          if (message) throw new Error(message);
        }));
      }
      return ms;
    };
  </script>`,
);
const hub = await hubMirror();
const headers = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};
const site = await staticSite({
  root,
  configFile: false,
  resolve: { tsconfigPaths: true },
  worker: { format: "es" },
  preview: { headers },
});
const browser = await chromium.launchPersistentContext(join(root, "profile"), { executablePath: CHROMIUM });
const page = await browser.newPage();
await page.goto(site.url);
const input = JSON.stringify({ hub: hub.baseUrl, messages, turn, turns: TURNS });
const times: Record<string, number[]> = await page.evaluate(`measure(${input})`);
console.table(Object.entries(times).map(([what, ms]) => ({ what, "median, ms": Math.round(median(ms)) })));
await Promise.all([browser.close(), site.close(), hub.close()]);
rmSync(root, { recursive: true });
