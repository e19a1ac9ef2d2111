/** Type-checks each `ts` block of the manual as a module of its own, and follows each link between its pages. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SAMPLES = ".cache/doc-samples";

const pages = [
  "README.md",
  "CONTRIBUTING.md",
  "training/README.md",
  ...readdirSync("docs").map((name) => join("docs", name)),
  ...["providers", "examples"].flatMap((parent) =>
    readdirSync(parent).map((name) => join(parent, name, "README.md")),
  ),
].filter((path) => path.endsWith(".md") && existsSync(path));

function anchorsOf(page: string): string[] {
  const headings = readFileSync(page, "utf8").match(/^#+ .*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .replace(/^#+ /, "")
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function brokenLinks(page: string, text: string): string[] {
  const links = [...text.matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  return broken.map(([link]) => `${page}: broken link ${link.slice(1)}`);
}

rmSync(SAMPLES, { recursive: true, force: true });
mkdirSync(SAMPLES, { recursive: true });
const problems: string[] = [];
let samples = 0;
for (const page of pages) {
  const text = readFileSync(page, "utf8");
  problems.push(...brokenLinks(page, text));
  for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```/gms)) {
    // Padded, so that an error's line is the page's.
    const padding = "\n".repeat(text.slice(0, index).split("\n").length);
    writeFileSync(
      join(SAMPLES, `${page.replace(/\W/g, "-")}-${++samples}.ts`),
      `${padding}${code}export {};\n`,
    );
  }
}
const compilerOptions = {
  noUnusedLocals: false,
  noUnusedParameters: false,
  incremental: false,
  tsBuildInfoFile: null,
};
writeFileSync(
  join(SAMPLES, "tsconfig.json"),
  JSON.stringify({ extends: "../../tsconfig.json", compilerOptions, include: ["*.ts"], exclude: [] }),
);
const { status } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "--project", SAMPLES], {
  stdio: "inherit",
});
console.log([...problems, `${samples} samples on ${pages.length} pages checked.`].join("\n"));
process.exitCode = status === 0 && problems.length === 0 ? 0 : 1;
