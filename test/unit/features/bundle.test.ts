import { build } from "esbuild";
import { beforeAll, expect, it } from "vitest";
import { dependencies } from "../../../package.json";

/** A text that only this feature's code holds. */
const MARKS = {
  gateAgents: '"no_keyword"',
  scanLorebook: '"no_match"',
  pickSpeakers: '"just_spoke"',
  detectPresence: "last_seen_in_scene",
  findSceneStarts: '"not_asked"',
  recallMemories: '"not_shortlisted"',
  readLorebook: "keysecondary",
  readPreset: '"data.choiceBlocks"',
  readCard: "card.json",
  readChat: "is_visually_hidden",
  renderPreset: '"chardescription"',
  lintContent: "statement of entry",
  readAgents: "promptTemplate",
  readConnections: "decisionTimeoutMs",
  findDecisions: '"activation"',
};
const options = { bundle: true, format: "esm", platform: "browser", write: false } as const;
let published = "";

// As it is published: one file, where a bundler cannot simply leave modules out.
beforeAll(async () => {
  const { outputFiles } = await build({
    ...options,
    entryPoints: ["src/features/index.ts"],
    external: Object.keys(dependencies).flatMap((name) => [name, `${name}/*`]),
  });
  published = outputFiles[0]?.text ?? "";
});

it.each(Object.entries(MARKS))("a browser bundle of %s holds no other feature", async (name, mark) => {
  const contents = published.replace(/^export \{[^}]*\};/m, `export { ${name} };`);
  const { outputFiles } = await build({
    ...options,
    stdin: { contents, resolveDir: process.cwd() },
    minify: true,
  });
  const code = outputFiles[0]?.text ?? "";
  const own = name === "readCard" ? [MARKS.readLorebook, mark] : [mark];
  expect(Object.values(MARKS).filter((other) => code.includes(other))).toEqual(own);
  expect(/IHDR missing|invalid zip data/.test(code)).toBe(name === "readCard");
  expect(code.includes("RE2JS")).toBe(name === "scanLorebook");
});
