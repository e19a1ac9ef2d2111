import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { build as viteBuild } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/chromium";
import { type Loopback, listen, sendJson } from "../support/loopback";
import { scratchFolder } from "../support/tiny-model";

const folder = scratchFolder();
const NPM_INSTALL = ["install", "--no-audit", "--no-fund", "--prefer-offline"];
const PROVIDERS = {
  builtin: "builtin",
  "openai-compatible": "openaiCompatible",
  openai: "openai",
  gemini: "gemini",
  openrouter: "openrouter",
  systemone: "systemOne",
  typesafe: "typesafe",
};

// As the manual says to. It keeps the runtime's install script from fetching CUDA.
const env = { ...process.env, ONNXRUNTIME_NODE_INSTALL: "skip" };

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout.trim();
}

function emptyProject(): string {
  const project = folder();
  writeFileSync(join(project, "package.json"), '{ "private": true }');
  return project;
}

/** Renders a prompt with the real model and gates an agent on a server, as ESM or as CommonJS. */
function hostScript(format: "mjs" | "cjs", providerPrefix: string, baseUrl: string): string {
  const load = (name: string) => (format === "mjs" ? `await import("${name}")` : `require("${name}")`);
  return `(async () => {
    const { DecisionClient, YeanayError } = ${load("yeanay")};
    const { gateAgents } = ${load("yeanay/features")};
    for (const entry of [${["ask", "provider", "internal", "evaluation", "testing", "ai-sdk", "tanstack", "server"].map((name) => load(`yeanay/${name}`))}]) Object.keys(entry)[0].length;
    ${Object.entries(PROVIDERS)
      .map(([name, factory]) => `const { ${factory} } = ${load(providerPrefix + name)};`)
      .join("\n")}
    const client = new DecisionClient({ provider: builtin({ model: "yeanay-multi", download: true, threads: 1, timeLimitMs: 30000 }) });
    const ready = await client.ready();
    if (!ready.available) throw new Error(ready.message);
    const messages = [{ role: "user", content: "I draw my sword and attack the guard." }];
    const prompt = await client.turn({ messages }).render('{{#if decision:"A fight starts."}}fight{{else}}calm{{/if}}');
    const turn = client.turn({ messages, provider: systemOne({ baseUrl: "${baseUrl}" }) });
    const { run } = await gateAgents(turn, [{ id: "weather", activationQuestion: "It rains." }]);
    const { reason } = await client.ask("A.", { messages, provider: typesafe({ apiKey: () => "" }) });
    let branded = false;
    try { openrouter({ threshold: 2 }); } catch (error) { branded = error instanceof YeanayError; }
    console.log(prompt, run.length, reason, branded, typeof openaiCompatible);
  })();`;
}

const DEFAULT_MODEL_SCRIPT = `import { builtin } from "@yeanay/builtin"; import { DecisionClient } from "yeanay";
  const client = new DecisionClient({ provider: builtin({ download: true, timeLimitMs: 30000 }) });
  await client.ready();
  const { yes, message } = await client.ask("A fight starts.", { messages: [{ role: "user", content: "I attack the guard." }] });
  console.log(message ?? yes);`;

async function expectDecisions(project: string, providerPrefix: string): Promise<void> {
  for (const format of ["mjs", "cjs"] as const) {
    writeFileSync(join(project, `host.${format}`), hostScript(format, providerPrefix, server.baseUrl));
    expect(await run(project, process.execPath, `host.${format}`)).toBe("fight 0 unauthorized true function");
  }
  const asked = await run(
    project,
    "npx",
    "--no",
    "yeanay",
    "--",
    "test",
    "--json",
    "--download",
    "--time-limit-ms",
    "30000",
  );
  expect(JSON.parse(asked)).toMatchObject({ ok: true, provider: "builtin" });
}

let server: Loopback;
beforeAll(async () => {
  server = await listen((body, response, request) => {
    if (request.method !== "POST")
      return response.writeHead(200, { "content-type": "text/html" }).end("<title>Host</title>");
    const answers = Object.keys(JSON.parse(body).questions).map((id) => [id, { type: "noul", noul: 0.25 }]);
    return sendJson(response, { answers: Object.fromEntries(answers) });
  });
});
afterAll(() => server.close());

describe("the packed tarballs", () => {
  const packs = join(folder(), "packs");
  const project = emptyProject();
  const tarballs = () => readdirSync(packs).map((name) => join(packs, name));

  beforeAll(async () => {
    mkdirSync(packs);
    await run(".", "npm", "pack", "--pack-destination", packs);
    await run(".", "npm", "pack", "--pack-destination", packs, "--workspace", "providers");
    await run(project, "npm", ...NPM_INSTALL, ...tarballs());
  });

  test("pass publint and attw", async () => {
    expect(tarballs()).toHaveLength(8);
    for (const tarball of tarballs()) {
      await run(".", "npx", "publint", "--strict", tarball);
      await run(
        ".",
        "npx",
        "attw",
        tarball,
        "--profile",
        "node16",
        "--exclude-entrypoints",
        "web",
        "builtin/web",
      );
    }
  });

  test("give decisions from ESM, CommonJS and the command", () => expectDecisions(project, "@yeanay/"));

  test("give decisions on Bun", async () => {
    const tools = emptyProject();
    await run(tools, "npm", ...NPM_INSTALL, "--ignore-scripts", "bun@1.5.0");
    await run(join(tools, "node_modules/bun"), process.execPath, "install.js");
    writeFileSync(join(project, "default.mjs"), DEFAULT_MODEL_SCRIPT);
    writeFileSync(join(project, "bun.mjs"), hostScript("mjs", "@yeanay/", server.baseUrl));
    const bun = join(tools, "node_modules/.bin/bun");
    expect(await run(project, bun, "default.mjs")).toBe("true");
    expect(await run(project, bun, "bun.mjs")).toBe("fight 0 unauthorized true function");
  });

  test("work in an esbuild bundle that leaves the built-in provider out, and say so in one that does not", async () => {
    const outputOf = async (external: string[]): Promise<string> => {
      const outfile = join(project, "dist/app.mjs");
      await build({
        stdin: { contents: DEFAULT_MODEL_SCRIPT, resolveDir: project },
        bundle: true,
        platform: "node",
        format: "esm",
        external,
        outfile,
      });
      return run(project, process.execPath, outfile);
    };
    expect(await outputOf(["@yeanay/builtin"])).toBe("true");
    expect(await outputOf([])).toContain("it was bundled");
  });

  test("run an installed model with no network", async () => {
    const script = DEFAULT_MODEL_SCRIPT.replace("download: true", "fetch: () => process.exit(1)");
    writeFileSync(join(project, "offline.mjs"), script);
    expect(await run(project, process.execPath, "offline.mjs")).toBe("true");
  });

  test("hold the weights once, and every page that their own pages link to", () => {
    const filesOf = (name: string): string[] =>
      readdirSync(join(project, "node_modules", name), { recursive: true, encoding: "utf8" })
        .filter((file) => !file.includes("node_modules"))
        .map((file) => join(project, "node_modules", name, file));
    const files = [...filesOf("yeanay"), ...filesOf("@yeanay")];
    expect(files.filter((file) => file.endsWith(".safetensors")).map(dirname)).toEqual(
      Array(2).fill(join(project, "node_modules/@yeanay/builtin/assets")),
    );
    const targets = files
      .filter((file) => file.endsWith(".md"))
      .flatMap((page) =>
        Array.from(readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#\s]+)/g), ([, path = ""]) =>
          join(dirname(page), path),
        ),
      );
    expect(targets.length).toBeGreaterThan(100);
    expect(targets.filter((path) => !existsSync(path))).toEqual([]);
  });

  test("give a bundler the browser's worker, adapter and runtime", async () => {
    writeFileSync(
      join(project, "index.html"),
      '<script type="module">import { builtin } from "@yeanay/builtin/web"; builtin();</script>',
    );
    await viteBuild({ root: project, configFile: false, logLevel: "error", worker: { format: "es" } });
    expect(readdirSync(join(project, "dist/assets")).join(" ")).toMatch(
      /ort-wasm.*\.wasm.* web-engine.* yeanay-multi.*\.safetensors/,
    );
  });

  test("fall back on WebAssembly where the native runtime is missing", async () => {
    const native = join(project, "node_modules/onnxruntime-node");
    renameSync(native, `${native}.away`);
    onTestFinished(() => renameSync(`${native}.away`, native));
    const script = `import { builtin } from "@yeanay/builtin"; import { DecisionClient } from "yeanay";
      const client = new DecisionClient({ provider: builtin({ model: "yeanay-multi", download: true }) });
      const [{ runtime }] = await client.providers();
      console.log(runtime, (await client.ready()).available, (await client.test()).ok);`;
    writeFileSync(join(project, "wasm.mjs"), script);
    expect(await run(project, process.execPath, "wasm.mjs")).toBe("wasm true true");
  });

  test("carry the licences of what they bundle", () => {
    expect(readFileSync(join(project, "node_modules/yeanay/dist/licenses/ky.txt"), "utf8")).toContain("MIT");
  });

  test("have types that work in both module systems", async () => {
    const source = `import { DecisionClient, choice } from "yeanay";
      import { gateAgents } from "yeanay/features";
      import { evaluate } from "yeanay/evaluation";
      import "yeanay/ai-sdk";
      import "yeanay/testing";
      import "yeanay/ask";
      import "yeanay/server";
      import "yeanay/tanstack";
      import { builtin } from "@yeanay/builtin";
      import { systemOne } from "@yeanay/systemone";
      const client = new DecisionClient({ provider: builtin() }).register(systemOne({ baseUrl: "localhost" }));
      export const mood: Promise<"sad" | "none of these" | undefined> = client.ask(choice("Mood", ["sad"]), { messages: [] }).then((answer) => answer.choice);
      export const others = [gateAgents(client.turn({ messages: [] }), []), evaluate(client, [])];`;
    for (const name of ["types.mts", "types.cts"]) writeFileSync(join(project, name), source);
    const tsc = resolve("node_modules/typescript/bin/tsc");
    expect(
      await run(
        project,
        process.execPath,
        tsc,
        "--strict",
        "--noEmit",
        "--module",
        "node16",
        "--target",
        "es2022",
        "types.mts",
        "types.cts",
      ),
    ).toBe("");
  });

  test("run in Chromium with a remote provider, and bring no native code", async () => {
    const contents = `import { DecisionClient } from "yeanay";
      import { systemOne } from "@yeanay/systemone";
      const client = new DecisionClient({ provider: systemOne({ baseUrl: location.origin }), threshold: 0.2 });
      window.prompting = client.turn({ messages: [{ role: "user", content: "Hello." }] }).render('{{#if decision:"A."}}on{{else}}off{{/if}}');`;
    const { outputFiles, metafile } = await build({
      stdin: { contents, resolveDir: project },
      bundle: true,
      platform: "browser",
      write: false,
      metafile: true,
    });
    expect(Object.keys(metafile.inputs).filter((path) => /llama|builtin/.test(path))).toEqual([]);
    const browser = await launchChromium();
    try {
      const page = await browser.newPage();
      await page.goto(server.baseUrl);
      await page.addScriptTag({ content: outputFiles[0]?.text });
      expect(await page.evaluate("window.prompting")).toBe("on");
    } finally {
      await browser.close();
    }
  });
});

test("an install from a git URL gives decisions from the real built-in model", async () => {
  const project = emptyProject();
  await run(
    project,
    "npm",
    ...NPM_INSTALL,
    "--allow-git=root",
    `git+${pathToFileURL(resolve("."))}`,
    "onnxruntime-node@1.31",
    "node-llama-cpp@3.21.1",
  );
  await expectDecisions(project, "yeanay/");
}, 1_200_000);
