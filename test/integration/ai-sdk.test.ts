import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { program } from "../support/real-servers";

// The AI SDK needs Node 22, so as a dev dependency it would make every install on Node 20 warn.
const PACKAGES = { ai: "7.1.5", zod: "~4.6" };

const host = mkdtempSync(join(tmpdir(), "yeanay-ai-sdk-"));
const write = (name: string, value: object) => writeFileSync(join(host, name), JSON.stringify(value));

function run(command: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: host, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

beforeAll(() => {
  write("package.json", { type: "module", dependencies: PACKAGES });
  run("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts");
  cpSync("test/support/ai-sdk-host.js", join(host, "host.js"));
  cpSync("examples/support-agent", join(host, "support-agent"), { recursive: true });
  const samples = readFileSync("docs/ai-sdk.md", "utf8").matchAll(/^```typescript\n(.*?)^```/gms);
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
    include: ["host.js", "sample-*.ts", "support-agent/*.js", "support-agent/triage.ts"],
  });
});

afterAll(() => rmSync(host, { recursive: true }));

test("the adapters, the example and the manual's samples fit the AI SDK's types", () => {
  run(process.execPath, resolve("node_modules/typescript/bin/tsc"));
});

test("the adapters and the example work in the AI SDK", () => {
  const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : program("node", "node");
  const report = run(
    node,
    "--import",
    resolve("node_modules/tsx/dist/loader.mjs"),
    "--test-reporter=tap",
    "host.js",
  );
  expect(report).toContain("# pass 5");
});
