import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type BuiltinOptions,
  builtin,
  type InstallOptions,
  installModel,
  listModels,
  planInstall,
} from "@yeanay/builtin";
import { onTestFinished, vi } from "vitest";
import { DecisionClient } from "yeanay";
import { type HubCommit, MANAGED_MODELS } from "../../../providers/builtin/src/open-jev/managed-catalogue";
import { Hub, sha256 } from "./hub";
import { pinStandIns } from "./pins";

export const ON_LINUX_X64 = process.platform === "linux" && process.arch === "x64";
export const [JEV_2B, JEV_9B] = MANAGED_MODELS;
export const WEIGHTS = Buffer.alloc(200_000, "weights");
export const TWO_CARDS = `0, GPU-aaaa, 580.95.05, 8.6, 12288, 1100, NVIDIA GeForce RTX 3060
1, GPU-bbbb, 580.95.05, 12.0, 32607, 2, NVIDIA GeForce RTX 5090
`;

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const ARCHIVERS = ON_LINUX_X64
  ? execFileSync("/bin/sh", ["-c", "command -v tar; command -v gzip"], { encoding: "utf8" })
  : "";

export const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 30_000, interval: 25 });

export function checkpointFiles(base: HubCommit, manifest: object = {}) {
  return {
    ".gitattributes": "*.pt filter=lfs",
    "README.md": "# A checkpoint",
    "release-manifest.json": JSON.stringify({
      artifact_type: "qwen_lora_adapter_plus_scalar_decision_head",
      base_model: base.repository,
      base_revision: base.revision,
      base_weights_included: false,
      ...manifest,
    }),
    "package/LICENSE": "Apache",
    "package/checkpoint/model.json": JSON.stringify({ model_id: base.repository, revision: base.revision }),
    "package/checkpoint/head.pt": "a head",
    "package/checkpoint/adapter/adapter_model.safetensors": "an adapter",
  };
}

/** Puts a uv on the world's PATH, and its wheels on the hub. */
export type Toolchain = (world: World) => void;

export const standInToolchain: Toolchain = (world) => {
  world.addProgram("uv", "uv.cjs");
  world.addProgram("stand-in-python", "python.cjs");
  world.hub.publishWheel("torch-2.8.0-py3-none-any.whl", "a wheel");
};

/** A computer with two cards, an empty cache and a hub that holds the catalogue. It lasts for one test. */
export class World {
  readonly hub = new Hub();
  // A space and a shell's characters, which must stay text.
  readonly home = fs.mkdtempSync(join(tmpdir(), "yeanay managed $x;"));
  readonly bin = join(this.home, "bin");
  readonly cacheDir = join(this.home, "cache");
  readonly #cleanUps: (() => unknown)[] = [];
  #source = { url: "", sha256: "" };

  static async create(toolchain: Toolchain = standInToolchain) {
    const world = new World();
    onTestFinished(() => world.#end());
    await world.#build();
    toolchain(world);
    return world;
  }

  addProgram(name: string, script: string) {
    const code = `#!${process.execPath}\nrequire(${JSON.stringify(here(`stand-ins/${script}`))});`;
    fs.writeFileSync(join(this.bin, name), code, { mode: 0o755 });
  }

  setCards(cards: string, more: { programs?: string; status?: number } = {}) {
    this.#put("nvidia-smi.json", { cards, ...more });
  }

  setFaults(
    faults: Partial<Record<"failToLoad" | "keepLoading" | "ignoreSigterm" | "answerMs" | "status", unknown>>,
  ) {
    this.#put("faults.json", faults);
  }

  /** What the servers have logged. */
  events(event: "start" | "request" | "sigterm") {
    const lines = fs.readFileSync(join(this.home, "server.jsonl"), "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line)).filter((entry) => entry.event === event);
  }

  /** The live processes whose command names the cache: uv, servers and their children. */
  processes() {
    return fs.readdirSync("/proc").filter((pid) => {
      try {
        return /^\d+$/.test(pid) && fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(this.cacheDir);
      } catch {
        return false;
      }
    });
  }

  files() {
    return fs.existsSync(this.cacheDir)
      ? (fs.readdirSync(this.cacheDir, { recursive: true }) as string[]).sort()
      : [];
  }

  async plan(name = "open-jev-2b") {
    const plan = await planInstall(name);
    if (!plan.ok) throw new Error(plan.message);
    return plan;
  }

  async install(name?: string, options?: InstallOptions) {
    return installModel(await this.plan(name), options);
  }

  async listed(name = "open-jev-2b") {
    return (await listModels()).find((model) => model.name === name);
  }

  client(options: BuiltinOptions = {}) {
    const client = new DecisionClient({ provider: builtin({ model: "open-jev-2b", ...options }) });
    this.#cleanUps.push(() => client.dispose());
    return client;
  }

  startHost(task: "install" | "ask" | "stay" | "hurry") {
    const args = ["--import", "tsx", here("host.ts"), JSON.stringify(this.#source), task];
    const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
    const said = once(child.stdout, "data").then(([line]) => JSON.parse(line));
    const ended = once(child, "exit");
    const kill = () => {
      child.kill("SIGKILL");
      return ended;
    };
    this.#cleanUps.push(kill);
    return { said, ended, kill };
  }

  #put(name: string, json: object) {
    fs.writeFileSync(join(this.home, "next"), JSON.stringify(json));
    fs.renameSync(join(this.home, "next"), join(this.home, name));
  }

  async #build() {
    await this.hub.start();
    fs.mkdirSync(this.bin);
    for (const path of ARCHIVERS.trim().split("\n"))
      fs.symlinkSync(path, join(this.bin, path.split("/").at(-1) ?? ""));
    fs.writeFileSync(join(this.home, "server.jsonl"), "");
    this.addProgram("nvidia-smi", "nvidia-smi.cjs");
    this.setCards(TWO_CARDS);
    this.setFaults({});
    const { home: HOME, bin: PATH, cacheDir: YEANAY_CACHE_DIR, hub } = this;
    const env = {
      HOME,
      PATH,
      YEANAY_CACHE_DIR,
      HF_ENDPOINT: hub.url,
      UV_DEFAULT_INDEX: `${hub.url}/simple/`,
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);

    const archive = execFileSync("tar", ["-cz", "-C", here("../../integration"), "managed-stand-in/jev"]);
    hub.files.set("/source.tar.gz", archive);
    this.#source = { url: `${hub.url}/source.tar.gz`, sha256: sha256(archive) };
    pinStandIns(this.#source);
    for (const { checkpoint, base } of MANAGED_MODELS) {
      hub.publish(checkpoint, checkpointFiles(base));
      hub.publish(base, { "config.json": "{}", "model.safetensors": WEIGHTS, "modeling.py": "exit()" });
    }
  }

  async #end() {
    vi.useRealTimers();
    vi.restoreAllMocks();
    for (const cleanUp of this.#cleanUps) await cleanUp();
    vi.unstubAllEnvs();
    this.hub.close();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }
}
