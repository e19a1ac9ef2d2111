import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";

const BELOW_CLIENT = ["hashing", "validation", "questions", "window", "policy", "provider"];
const BELOW_FEATURES = [...BELOW_CLIENT, "client", "template", "turn"];
const ENTRY = [...BELOW_FEATURES, "decision-client"];

/** What each part of the core may import, besides itself. ".." is package.json, for the version. */
const ALLOWED: Record<string, string[]> = {
  validation: [],
  questions: ["validation"],
  hashing: [],
  window: ["hashing", "validation", "questions"],
  policy: ["validation", "questions"],
  template: ["hashing", "validation", "questions"],
  // Only its index, which hands on the documented helpers.
  provider: ["validation", "questions", "window", "policy", "internal"],
  internal: BELOW_CLIENT,
  client: BELOW_CLIENT,
  turn: [...BELOW_CLIENT, "client", "template"],
  features: BELOW_FEATURES,
  evaluation: [...BELOW_CLIENT, "client"],
  "decision-client": BELOW_FEATURES,
  index: ENTRY,
  ask: [...BELOW_CLIENT, "client"],
  testing: [...ENTRY, "internal"],
  foreign: ENTRY,
  integrations: [...ENTRY, "foreign"],
  server: [...ENTRY, "foreign"],
  cli: [...ENTRY, "index", "evaluation", "features", "server", ".."],
};

/** Every import in a folder's sources, as [file, specifier]. */
function importsIn(folder: string): [string, string][] {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".ts"),
  );
  return files.flatMap((name) => {
    const file = join(folder, name);
    const found = readFileSync(file, "utf8").matchAll(
      /(?:^(?:import|export|\})[^"\n]*from |\bimport\()"([^"]+)"/gm,
    );
    return [...found].map(([, specifier]): [string, string] => [file, specifier as string]);
  });
}

const partOf = (path: string): string => (relative("src", path).split(sep)[0] as string).replace(/\.ts$/, "");
const core = importsIn("src");

test("imports within the core point one way", () => {
  const inward = core.filter(([, specifier]) => specifier.startsWith("."));
  const wrong = inward.filter(([file, specifier]) => {
    const [from, to] = [partOf(file), partOf(join(dirname(file), specifier))];
    return from !== to && !ALLOWED[from]?.includes(to);
  });
  expect(inward.length).toBeGreaterThan(100);
  expect(wrong).toEqual([]);
});

test("only the command imports Node's modules or a provider", () => {
  expect(
    core.filter(
      ([file, specifier]) => partOf(file) !== "cli" && /^(node:|@?yeanay|node-llama-cpp)/.test(specifier),
    ),
  ).toEqual([]);
});

test.each(["builtin", "openai-compatible", "openrouter", "systemone", "typesafe"])(
  "%s reaches the core only through yeanay, yeanay/provider and yeanay/internal",
  (name) => {
    const root = join("providers", name, "src");
    const wrong = importsIn(root).filter(([file, specifier]) =>
      specifier.startsWith(".")
        ? !join(dirname(file), specifier).startsWith(root)
        : /^@?yeanay\/(?!(provider|internal)$)/.test(specifier),
    );
    expect(wrong).toEqual([]);
  },
);
