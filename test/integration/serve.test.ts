import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtin } from "@yeanay/builtin";
import { systemOne } from "@yeanay/systemone";
import { expect, onTestFinished, test, vi } from "vitest";
import { DecisionClient, yesNo } from "yeanay";
import { gateRefund } from "../../examples/support-agent/gate";
import { freePort } from "../support/loopback";
import { program } from "../support/real-servers";
import { startServe } from "../support/serve";
import { scratchFolder } from "../support/tiny-model";

const folder = scratchFolder();
const SMALL = ["--model", "yeanay-multi", "--download", "--set", "threads=1", "--time-limit-ms", "30000"];
const QUESTIONS = { fight: "A fight starts." };
const remote = (baseUrl: string) =>
  new DecisionClient({
    provider: systemOne({ baseUrl, apiKey: "key", concurrency: 8, timeLimitMs: 30_000 }),
    deadlineMs: 120_000,
  });
const lines = (count: number) => Array.from({ length: count }, (_, at) => `I attack guard number ${at}.`);

test("two servers behind the manual's nginx lose no answer when one is killed", async () => {
  const servers = [await startServe(...SMALL), await startServe(...SMALL)];
  onTestFinished(async () => void (await Promise.all(servers.map((server) => server.stop()))));
  const [prefix, port] = [folder(), await freePort()];
  const hosts = servers.map(({ url }) => new URL(url).host);
  const documented = /```nginx\n(.*?)```/s.exec(readFileSync("docs/server.md", "utf8"))?.[1] ?? "";
  const fleet = documented
    .replace(/10\.0\.0\.\d+:8787/g, () => `${hosts.shift()}`)
    .replace("listen 8080", `listen 127.0.0.1:${port}`);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((name) => `${name}_temp_path ${prefix};`)
    .join(" ");
  // Run as root, nginx looks for the group "nobody", which Debian lacks. For any other user it ignores `user`.
  writeFileSync(
    join(prefix, "nginx.conf"),
    `user root; daemon off; master_process off; pid ${prefix}/pid; events {} http { access_log off; ${temporary} ${fleet} }`,
  );
  const nginx = spawn(program("nginx", "nginx"), ["-p", prefix, "-c", "nginx.conf", "-e", "error.log"]);
  onTestFinished(async () => void (nginx.kill() && (await once(nginx, "exit"))));
  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}/health`), 10_000);

  const client = remote(`http://127.0.0.1:${port}`);
  const reasons = [];
  for await (const { index, answers } of client.decideEach(lines(200), QUESTIONS)) {
    if (index === 50) await servers[0]?.stop("SIGKILL");
    reasons.push(answers.fight.reason);
  }
  expect(reasons).toEqual(Array(200).fill(undefined));
  expect(readFileSync(join(prefix, "error.log"), "utf8")).toContain("upstream");
});

test("a stop finishes the requests under way", async () => {
  const server = await startServe(...SMALL);
  const client = remote(server.url);
  const long = "The road is long, and the rain goes on. ".repeat(100);
  const asking = lines(6).map((line) => client.decide(QUESTIONS, { state: line + long }));
  await Promise.race(asking);
  expect(await server.stop()).toBe(0);
  expect((await Promise.all(asking)).map(({ fight }) => fight.status)).toEqual(Array(6).fill("answered"));
});

test("it does not listen beyond loopback without a key", () => {
  const { status, stderr } = spawnSync(
    process.execPath,
    ["--import", "tsx", "src/cli/main.ts", "serve", "--host", "0.0.0.0"],
    { encoding: "utf8" },
  );
  expect([status, stderr]).toEqual([2, expect.stringContaining("YEANAY_API_KEY")]);
});

test("the default model gates the example's refund, and heeds criteria", async () => {
  await using client = new DecisionClient({ provider: builtin({ download: true, timeLimitMs: 30_000 }) });
  await client.ready();
  const said = (content: string) => [{ role: "user", content }];
  const runs = async (content: string, order: string) => (await gateRefund(client, said(content), order)).run;
  expect(await runs("I want my money back for order A17.", "A17")).toBe(true);
  expect(await runs("I want my money back for order A17.", "B90")).toBe(false);
  expect(await runs("Where is order A17? It is late.", "A17")).toBe(false);
  const urgent = yesNo("The ticket is urgent.", {
    criteria: { true: "A service is down", false: "A wish for a new feature" },
  });
  expect((await client.ask(urgent, { messages: said("Checkout is down for everyone.") })).yes).toBe(true);
  expect((await client.ask(urgent, { messages: said("Could you add a dark theme some day?") })).yes).toBe(
    false,
  );
});
