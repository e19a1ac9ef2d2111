import { build } from "esbuild";
import { expect, it } from "vitest";

const HOMES = {
  gateAgents: "features/gate-agents.ts",
  scanLorebook: "features/lorebook/scan.ts",
  pickSpeakers: "features/pick-speakers.ts",
  detectPresence: "features/detect-presence.ts",
  findSceneStarts: "features/find-scene-starts.ts",
  recallMemories: "features/recall/judge.ts",
  readLorebook: "features/files/read-lorebook.ts",
  readPreset: "features/files/read-preset.ts",
  readAgents: "features/files/read-agents.ts",
  readConnections: "features/files/read-connections.ts",
  findDecisions: "features/files/find-decisions.ts",
};

it.each(Object.entries(HOMES))("a browser bundle of %s holds no other feature", async (name, home) => {
  const { metafile } = await build({
    stdin: { contents: `export { ${name} } from "./src/features";`, resolveDir: process.cwd() },
    bundle: true,
    format: "esm",
    platform: "browser",
    write: false,
    metafile: true,
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const holds = (part: string) =>
    inputs.some(([path, { bytesInOutput }]) => bytesInOutput > 0 && path.includes(part));
  expect(Object.values(HOMES).filter(holds)).toEqual([home]);
  expect(holds("re2js")).toBe(name === "scanLorebook");
  expect(holds("turn/stage.ts")).toBe(false);
});
