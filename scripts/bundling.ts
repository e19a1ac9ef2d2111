import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "tsup";

/** These have no CommonJS build, so ours carries a copy. */
const ESM_ONLY = ["ky", "p-limit", "quick-lru", "env-paths", "@noble/hashes"];

/** Ships the licence of each package that a build has copied code from. */
const copyLicences: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "copy-licences",
  setup(build) {
    build.onEnd(({ metafile }) => {
      const inputs = Object.values(metafile?.outputs ?? {}).flatMap((output) => Object.keys(output.inputs));
      const folders = new Set(
        inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
      );
      for (const folder of folders) {
        const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
        if (!licence) throw new Error(`${folder} is bundled, but has no licence file.`);
        mkdirSync("dist/licenses", { recursive: true });
        const name = folder.replace(/^.*node_modules\/@?/, "").replace("/", "-");
        copyFileSync(join(folder, licence), `dist/licenses/${name}.txt`);
      }
    });
  },
};

export const shared: Options = {
  target: "node20",
  removeNodeProtocol: false,
  esbuildPlugins: [copyLicences],
};

// Splitting would turn the lazy import() of node-llama-cpp into a require(), which cannot load it.
export const commonJs: Options = {
  ...shared,
  format: "cjs",
  splitting: false,
  shims: true,
  noExternal: ESM_ONLY,
};
