import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer, vocabularyIn } from "../../providers/builtin/src/encoder/text/tokenizer";
import { sha256Of } from "../../providers/builtin/src/install/download";
import type { AdapterHeader } from "../../providers/builtin/src/weights/adapter-header";
import type { Labelled } from "./data";
import { pythonPath, TRAINING_FOLDER } from "./places";
import { render } from "./render";

/** What decides a run's result, besides its data and the adapter that it starts from. */
export interface RunSettings {
  readonly adapter: AdapterHeader;
  readonly localLayers: number;
  /** Default: the fastest that the processor has. */
  readonly precision?: "bfloat16" | "int8" | "float32";
  readonly seed: number;
  readonly steps: number;
  readonly chatsAStep: number;
  /** The learning rate at the first step. It falls to 0. */
  readonly rate: number;
}

export interface Run {
  readonly settings: RunSettings;
  readonly data: readonly Labelled[];
  /** An adapter's path. */
  readonly start: string;
  readonly baseFolder: string;
  readonly workFolder: string;
}

const TRAINER_ENVIRONMENT = {
  // glibc would otherwise hand each large tensor back to the kernel, and fault it in again.
  MALLOC_TRIM_THRESHOLD_: "4000000000",
  MALLOC_MMAP_THRESHOLD_: "1000000000",
  MALLOC_ARENA_MAX: "1",
};

/** Writes a run's job to a folder named after everything in it, so that only the same job finds its checkpoint. */
export async function writeJob({
  settings,
  data,
  start,
  baseFolder,
  workFolder,
}: Run): Promise<{ job: string; out: string }> {
  const tokenizer = new Tokenizer(vocabularyIn(readFileSync(join(baseFolder, "tokenizer.json"), "utf8")));
  const lines = data.map(({ examples }) => JSON.stringify(render(examples, tokenizer)));
  const identity = JSON.stringify([settings, await sha256Of(start), lines]);
  const folder = join(workFolder, createHash("sha256").update(identity).digest("hex").slice(0, 12));
  const files = { chats: join(folder, "chats.jsonl"), out: join(folder, "adapter.safetensors") };
  const job = join(folder, "job.json");
  mkdirSync(folder, { recursive: true });
  writeFileSync(files.chats, lines.join("\n"));
  writeFileSync(job, JSON.stringify({ ...settings, ...files, start, base: baseFolder }, null, 2));
  return { job, out: files.out };
}

/** Gives the adapter's path. A finished run is not run again, and an interrupted one resumes. */
export async function train(run: Run): Promise<string> {
  const { job, out } = await writeJob(run);
  if (existsSync(out)) return out;
  const trainer = spawn(pythonPath(), ["-m", "trainer", "train", job], {
    cwd: TRAINING_FOLDER,
    env: { ...TRAINER_ENVIRONMENT, ...process.env },
    stdio: "inherit",
  });
  const [code, signal] = await once(trainer, "exit");
  if (code !== 0)
    throw new Error(`The trainer ended with ${signal ?? `code ${code}`}. Run the command again to resume.`);
  return out;
}
