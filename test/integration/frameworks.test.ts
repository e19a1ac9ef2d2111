import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { program } from "../support/real-servers";
import { startServe } from "../support/serve";

// Most need Node 22, so as dev dependencies they would make every install on Node 20 warn.
const PACKAGES = {
  ai: "7.1.5",
  zod: "~4.6",
  openai: "7.83.0",
  "@anthropic-ai/sdk": "1.25.0",
  "@google/genai": "3.12.0",
  "@mastra/core": "1.85.0",
  "@openai/agents": "0.20.0",
  "@tanstack/ai": "1.11.0",
  "@typesafe-ai/sdk": "0.7.0",
};

const host = mkdtempSync(join(tmpdir(), "yeanay-ai-sdk-"));
const write = (name: string, value: object) => writeFileSync(join(host, name), JSON.stringify(value));

function run(command: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: host, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

beforeAll(() => {
  write("package.json", { type: "module", dependencies: PACKAGES });
  run("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--legacy-peer-deps");
  cpSync("test/support/framework-host", host, { recursive: true });
  cpSync("examples/support-agent", join(host, "support-agent"), { recursive: true });
  const samples = ["ai-sdk", "frameworks"]
    .map((page) => readFileSync(`docs/${page}.md`, "utf8"))
    .join("\n")
    .matchAll(/^```typescript\n(.*?)^```/gms);
  for (const [index, [, code = ""]] of [...samples].entries())
    writeFileSync(join(host, `sample-${index}.ts`), code);
  write("tsconfig.json", {
    extends: resolve("tsconfig.json"),
    compilerOptions: {
      allowJs: true,
      allowImportingTsExtensions: true,
      incremental: false,
      tsBuildInfoFile: null,
      noUnusedLocals: false,
      typeRoots: [resolve("node_modules/@types")],
    },
    include: ["*.js", "sample-*.ts", "support-agent/*.js", "support-agent/triage.ts"],
  });
});

afterAll(() => rmSync(host, { recursive: true }));

test("the adapters, the example and the manual's samples fit the frameworks' types", () => {
  run(process.execPath, resolve("node_modules/typescript/bin/tsc"));
});

function runTests(file: string): string {
  const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : program("node", "node");
  return run(node, "--import", resolve("node_modules/tsx/dist/loader.mjs"), "--test-reporter=tap", file);
}

test("the adapters and the example work in the AI SDK", () => {
  expect(runTests("ai-sdk.js")).toContain("# pass 6");
});

test("TanStack AI, the OpenAI Agents SDK and Mastra work", () => {
  expect(runTests("frameworks.js")).toContain("# pass 3");
});

test("the official clients agree with our providers, and get answers from the default model's server", async () => {
  const server = await startServe("--download", "--time-limit-ms", "30000");
  onTestFinished(async () => expect(await server.stop()).toBe(0));
  vi.stubEnv("YEANAY_URL", server.url);
  expect(runTests("official-clients.js")).toContain("# pass 4");
});
