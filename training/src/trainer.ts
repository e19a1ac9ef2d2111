import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AdapterHeader } from "../../providers/builtin/src/adapter-file";
import { sha256Of } from "../../providers/builtin/src/install/download";
import type { Labelled } from "./data";
import { pythonPath, TRAINING_FOLDER } from "./places";
import { render } from "./render";

/** What decides a round's result, besides its data and the adapter that it starts from. */
export interface RoundSettings {
  readonly adapter: AdapterHeader;
  readonly frozenLayers: number;
  readonly precision: "int8" | "float32";
  readonly seed: number;
  readonly steps: number;
  readonly chatsAStep: number;
  /** The learning rate at the first step and after the last. */
  readonly rates: readonly [number, number];
}

export interface Round {
  readonly settings: RoundSettings;
  readonly data: readonly Labelled[];
  /** An adapter's path. Without one, training starts from the base. */
  readonly start: string | undefined;
  readonly baseFolder: string;
  readonly workFolder: string;
}

/** glibc would otherwise hand each large tensor back to the kernel, and fault it in again. */
const KEEP_FREED_MEMORY = {
  MALLOC_TRIM_THRESHOLD_: "4000000000",
  MALLOC_MMAP_THRESHOLD_: "1000000000",
  MALLOC_ARENA_MAX: "1",
};

/** Writes a round's job to a folder named after everything in it, so that only the same job finds its checkpoint. */
export async function writeJob({
  settings,
  data,
  start,
  baseFolder,
  workFolder,
}: Round): Promise<{ job: string; out: string }> {
  const lines = await Promise.all(
    data.map(async ({ examples }) =>
      JSON.stringify(await Promise.all(examples.map((example) => render(example, settings.adapter.prompt)))),
    ),
  );
  const identity = JSON.stringify([settings, start && (await sha256Of(start)), lines]);
  const folder = join(workFolder, createHash("sha256").update(identity).digest("hex").slice(0, 12));
  const files = { chats: join(folder, "chats.jsonl"), out: join(folder, "adapter.safetensors") };
  const job = join(folder, "job.json");
  mkdirSync(folder, { recursive: true });
  writeFileSync(files.chats, lines.join("\n"));
  writeFileSync(job, JSON.stringify({ ...settings, ...files, start, base: baseFolder }, null, 2));
  return { job, out: files.out };
}

/** Gives the adapter's path. A finished round is not run again, and an interrupted one resumes. */
export async function trainRound(round: Round): Promise<string> {
  const { job, out } = await writeJob(round);
  if (existsSync(out)) return out;
  const trainer = spawn(pythonPath(), ["-m", "trainer", "train", job], {
    cwd: TRAINING_FOLDER,
    env: { ...KEEP_FREED_MEMORY, ...process.env },
    stdio: "inherit",
  });
  const [code, signal] = await once(trainer, "exit");
  if (code !== 0)
    throw new Error(`The trainer ended with ${signal ?? `code ${code}`}. Run the command again to resume.`);
  return out;
}
