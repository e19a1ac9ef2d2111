/** What a browser downloads for the core with one remote provider, minified and gzipped. */
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const CORE = 'export { DecisionClient, choice, compile, score, yesNo } from "yeanay";';
const ASK = 'export { AskingClient, choice, score, yesNo } from "yeanay/ask";';
const BUNDLES = {
  "ask + systemOne": `${ASK} export { systemOne } from "yeanay/systemone";`,
  core: CORE,
  "core + systemOne": `${CORE} export { systemOne } from "yeanay/systemone";`,
  "core + openaiCompatible": `${CORE} export { openaiCompatible } from "yeanay/openai-compatible";`,
};

for (const [name, contents] of Object.entries(BUNDLES)) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    // The build in `dist`, and not the sources.
    tsconfigRaw: {},
    logLevel: "error",
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  console.log(
    `${name}: ${(gzipSync(outputFiles[0]?.contents ?? "", { level: 9 }).length / 1000).toFixed(1)} KB`,
  );
}
