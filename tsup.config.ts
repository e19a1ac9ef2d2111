import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { defineConfig } from "tsup";
import { web, workers } from "./providers/builtin/tsup.workers";
import { commonJs, shared } from "./scripts/bundling";

const entries = (folder: (name: string) => string, names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, `${folder(name)}/index.ts`]));
const providerFolder = (name: string): string => `providers/${name}/src`;

// The providers are entries here too, because npm cannot install a workspace from a git URL.
const portable = {
  index: "src/index.ts",
  ask: "src/ask.ts",
  ...entries(
    (name) => `src/${name}`,
    ["provider", "internal", "features", "evaluation", "testing", "server"],
  ),
  ...entries((name) => `src/integrations/${name}`, ["ai-sdk", "langchain", "tanstack"]),
  ...entries(providerFolder, [
    "openai-compatible",
    "typesafe",
    "openrouter",
    "openai",
    "gemini",
    "systemone",
  ]),
};
/**
 * A tarball for a registry leaves the built-in model to `@yeanay/builtin`, so that its weights are shipped once.
 * An install from a git URL runs this under another command, and gets all of it.
 */
const isForRegistry = ["pack", "publish"].includes(process.env.npm_command ?? "");
const builtin = isForRegistry ? {} : entries(providerFolder, ["builtin"]);

function forwardToBuiltin(): void {
  mkdirSync("dist/browser", { recursive: true });
  for (const file of ["builtin.js", "builtin.d.ts", "builtin.d.cts"])
    writeFileSync(`dist/${file}`, 'export * from "@yeanay/builtin";\n');
  for (const file of ["web.js", "web.d.ts"])
    writeFileSync(`dist/browser/${file}`, 'export * from "@yeanay/builtin/web";\n');
  writeFileSync("dist/builtin.cjs", 'module.exports = require("@yeanay/builtin");\n');
}

rmSync("dist", { recursive: true, force: true });
if (isForRegistry) forwardToBuiltin();
else cpSync("providers/builtin/assets", "dist/assets", { recursive: true });

export default defineConfig([
  { ...shared, entry: portable, format: "esm" },
  {
    ...shared,
    entry: { ...builtin, cli: "src/cli/main.ts" },
    format: "esm",
    // Bundled CommonJS packages require Node's own modules.
    banner: {
      js: 'import { createRequire as newRequire } from "node:module"; const require = newRequire(import.meta.url);',
    },
  },
  { ...commonJs, entry: { ...portable, ...builtin } },
  ...(isForRegistry ? [] : [workers("dist/workers"), ...web("dist/browser")]).map((build) => ({
    ...shared,
    ...build,
  })),
  {
    entry: { ...portable, ...builtin },
    format: ["esm", "cjs"],
    dts: { only: true, compilerOptions: { incremental: false, tsBuildInfoFile: undefined } },
  },
]);
