import { rmSync } from "node:fs";
import { basename } from "node:path";
import { defineConfig } from "tsup";
import { commonJs, shared } from "../scripts/bundling";
import { web, workers } from "./builtin/tsup.workers";

// Run in a provider's folder. Without tsconfig paths, `yeanay` stays the peer dependency that it is.
const provider = { entry: ["src/index.ts"], tsconfig: "../tsconfig.build.json" };

rmSync("dist", { recursive: true, force: true });

export default defineConfig([
  { ...shared, ...provider, format: "esm" },
  { ...commonJs, ...provider },
  { ...provider, format: ["esm", "cjs"], dts: { only: true } },
  ...(basename(process.cwd()) === "builtin"
    ? [workers("dist/workers"), ...web("dist")].map((build) => ({
        ...shared,
        tsconfig: provider.tsconfig,
        ...build,
      }))
    : []),
]);
