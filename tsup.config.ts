import { rmSync } from "node:fs";
import { defineConfig } from "tsup";
import { web, workers } from "./providers/builtin/tsup.workers";
import { commonJs, shared } from "./scripts/bundling";

const entries = (folder: (name: string) => string, names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, `${folder(name)}/index.ts`]));
const providerFolder = (name: string): string => `providers/${name}/src`;

// The providers are entries here too, because npm cannot install a workspace from a git URL.
const portable = {
  index: "src/index.ts",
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
const builtin = entries(providerFolder, ["builtin"]);

rmSync("dist", { recursive: true, force: true });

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
  { ...shared, ...workers("dist/workers") },
  ...web("providers/builtin/browser").map((build) => ({ ...shared, ...build })),
  {
    entry: { ...portable, ...builtin },
    format: ["esm", "cjs"],
    dts: { only: true, compilerOptions: { incremental: false, tsBuildInfoFile: undefined } },
  },
]);
